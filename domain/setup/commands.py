"""What an operator can do to the Setup."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import PurePath
from typing import Any

import msgspec

from domain.errors import InvalidError, RefusedError, unknown
from domain.log import Events
from domain.setup.harness import BUILT_IN, Harness
from domain.setup.overlay import Inherited, Named, arrangement
from domain.setup.scope import Scope
from domain.setup.setting import Setting
from domain.setup.settings import CHECKS, DAY_DOLLARS, DAY_TOKENS, HARNESS, HARNESSES
from domain.setup.state import (
    InstanceFounded,
    SettingChanged,
    SettingReset,
    Setup,
    Suspension,
    SuspensionLifted,
    WorkspaceAdded,
    WorkspaceMoved,
    WorkSuspended,
)
from domain.text import Name


def found(setup: Setup, instance_id: str) -> Events:
    return [] if setup.instance_id else [InstanceFounded(instance_id)]


def add_workspace(setup: Setup, name: str | None, path: str, branch: str) -> Events:
    _refuse_known_path(setup, path)
    if name is None:
        stem = re.sub(r"[^\w.-]+", "-", PurePath(path).name).strip(".-")[:56] or "workspace"
        numbered = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        name = next(candidate for candidate in numbered if not _taken(setup, candidate))
    if _taken(setup, valid_name(name)):
        raise RefusedError(f"A Workspace is already called {name!r}. Choose another name.")
    return [WorkspaceAdded(name, path, branch)]


def move_workspace(setup: Setup, name: str, path: str) -> Events:
    if setup.workspace(name).path == path:
        return []
    _refuse_known_path(setup, path)
    return [WorkspaceMoved(name, path)]


def change(setup: Setup, workspace: str | None, setting: Setting[Any], value: object) -> Events:
    scope = Scope(setup, workspace)
    admitted = scope.admit(setting, value)
    if scope.source(setting) is scope.level and scope.own(setting) == setting.read(admitted):
        return []
    return [SettingChanged(setting.key, admitted, workspace), *_budgets_reopened(setup, workspace, setting)]


def reset(setup: Setup, workspace: str | None, setting: Setting[Any]) -> Events:
    scope = Scope(setup, workspace)
    return (
        [SettingReset(setting.key, workspace), *_budgets_reopened(setup, workspace, setting)]
        if scope.source(setting) is scope.level
        else []
    )


def suspend(setup: Setup, suspension: Suspension) -> Events:
    until = setup.suspended(suspension.subject).get(suspension.name)
    return [] if until and until >= suspension.until else [WorkSuspended(suspension)]


def lift_due(setup: Setup, now: datetime) -> Events:
    return [SuspensionLifted(suspension) for suspension in setup.suspensions if suspension.until <= now]


def resume_harness(setup: Setup, name: str) -> Events:
    Scope(setup).harness(name)
    return [SuspensionLifted(s) for s in setup.suspensions if (s.subject, s.name) == ("harness", name)]


def _budgets_reopened(setup: Setup, workspace: str | None, setting: Setting[Any]) -> Events:
    """With another budget, Tasks may start again. The first finds out whether it is spent too."""
    if setting not in (DAY_DOLLARS, DAY_TOKENS):
        return []
    return [SuspensionLifted(s) for s in setup.suspensions if s.subject == "workspace" and workspace in (None, s.name)]


def put_harness(setup: Setup, name: str, harness: Harness) -> Events:
    return change(setup, None, HARNESSES, Scope(setup)[HARNESSES] | {valid_name(name): harness})


def remove_harness(setup: Setup, name: str) -> Events:
    """Removing a built-in Harness that was changed brings back the one that Harmonic ships."""
    Scope(setup).harness(name)
    added = Scope(setup)[HARNESSES]
    if name not in added:
        raise RefusedError(f"Harness {name!r} is built in. It can be changed, not removed.")
    for workspace in (None, *setup.workspaces):
        if name not in BUILT_IN and Scope(setup, workspace).own(HARNESS) == name:
            where = f" --workspace {workspace}" if workspace else ""
            raise RefusedError(f"Harness {name!r} is a default. First `harmonic config unset {HARNESS.key}{where}`.")
        for check in Scope(setup, workspace).own(CHECKS) or ():
            if name not in BUILT_IN and getattr(check, "harness", None) == name:
                raise RefusedError(f"The Critic {check.name!r} runs on Harness {name!r}. Remove or change it first.")
    return change(setup, None, HARNESSES, {key: value for key, value in added.items() if key != name})


def put_row(setup: Setup, workspace: str | None, setting: Setting[Any], row: Named) -> Events:
    """Add a row to the end of an overlay list, or replace the row of that name where it stands."""
    rows = rows_of(Scope(setup, workspace), setting)
    return change(setup, workspace, setting, list(({r.name: r for r in rows} | {row.name: row}).values()))


def remove_row(setup: Setup, workspace: str | None, setting: Setting[Any], name: str) -> Events:
    """Remove a row of this level's own, or turn an inherited one off."""
    rows = rows_of(Scope(setup, workspace), setting)
    if isinstance(_row(rows, setting, name), Inherited):
        return put_row(setup, workspace, setting, Inherited(name, enabled=False))
    return change(setup, workspace, setting, [row for row in rows if row.name != name])


def order_rows(setup: Setup, workspace: str | None, setting: Setting[Any], names: Sequence[str]) -> Events:
    """Put the named rows first, in that order."""
    rows = rows_of(Scope(setup, workspace), setting)
    first = [_row(rows, setting, name) for name in names]
    return change(setup, workspace, setting, [*first, *(row for row in rows if row.name not in names)])


def rows_of(scope: Scope, setting: Setting[Any]) -> list[Any]:
    return arrangement(scope.inherited(setting), scope.own(setting) or ())


def valid_name(name: str) -> str:
    try:
        msgspec.convert(name, Name)
    except msgspec.ValidationError:
        raise InvalidError(f"{name!r} cannot be a name. Use up to 64 letters, digits, '.', '_' or '-'.") from None
    return name


def _row(rows: list[Named], setting: Setting[Any], name: str) -> Named:
    by_name = {row.name: row for row in rows}
    if name not in by_name:
        raise unknown(f"row of {setting.key} called", name, by_name, f"See `harmonic config get {setting.key}`.")
    return by_name[name]


def _taken(setup: Setup, name: str) -> bool:
    # Names become folders, and some file systems ignore case.
    return name.casefold() in {known.casefold() for known in setup.workspaces}


def _refuse_known_path(setup: Setup, path: str) -> None:
    if (known := setup.workspace_at(path)) and known.path == path:
        raise RefusedError(f"{path} is already the Workspace {known.name!r}. Use that one.")
