"""The Setup aggregate. It is one stream, because its rules span Workspaces and levels."""

from datetime import datetime
from pathlib import PurePath
from typing import Any, Literal

from msgspec.structs import replace

from domain.errors import unknown
from domain.log import Aggregate, Event, Value

INSTANCE = "instance"
"""The key of the one Setup."""


class Workspace(Value, frozen=True):
    name: str
    path: str
    branch: str
    settings: dict[str, Any]


class Suspension(Value, frozen=True):
    """No Task starts on a Harness that met its quota, or in a Workspace that spent its day's budget."""

    subject: Literal["harness", "workspace"]
    name: str
    until: datetime


class Setup(Value, frozen=True):
    instance_id: str | None
    workspaces: dict[str, Workspace]
    settings: dict[str, Any]
    suspensions: tuple[Suspension, ...] = ()

    def suspended(self, subject: str) -> dict[str, datetime]:
        return {s.name: s.until for s in self.suspensions if s.subject == subject}

    def workspace(self, name: str) -> Workspace:
        if name not in self.workspaces:
            raise unknown("Workspace", name, self.workspaces, "Add it with `harmonic workspace add PATH`.")
        return self.workspaces[name]

    def workspace_at(self, path: str) -> Workspace | None:
        around = [w for w in self.workspaces.values() if PurePath(path).is_relative_to(w.path)]
        return max(around, key=lambda workspace: len(workspace.path), default=None)


class SetupEvent(Event, frozen=True):
    pass


class InstanceFounded(SetupEvent, frozen=True, tag="instance.founded"):
    """The log began."""

    id: str


class WorkspaceAdded(SetupEvent, frozen=True, tag="workspace.added"):
    """A repository was added, with `branch` checked out."""

    name: str
    path: str
    branch: str


class WorkspaceMoved(SetupEvent, frozen=True, tag="workspace.moved"):
    """A Workspace's repository is somewhere else now."""

    name: str
    path: str


class SettingChanged(SetupEvent, frozen=True, tag="setting.changed"):
    """A setting was given a value, on a Workspace or globally."""

    key: str
    value: Any
    workspace: str | None


class SettingReset(SetupEvent, frozen=True, tag="setting.reset"):
    """A setting inherits again."""

    key: str
    workspace: str | None


class WorkSuspended(SetupEvent, frozen=True, tag="work.suspended"):
    """A Harness met its quota, or a Workspace spent its day's budget."""

    suspension: Suspension


class SuspensionLifted(SetupEvent, frozen=True, tag="work.resumed"):
    """Its time is up, or the operator lifted it."""

    suspension: Suspension


def evolve(setup: Setup, event: SetupEvent, at: datetime) -> Setup:
    match event:
        case InstanceFounded():
            return replace(setup, instance_id=event.id)
        case WorkspaceAdded():
            return _with(setup, Workspace(event.name, event.path, event.branch, {}))
        case WorkspaceMoved():
            return _with(setup, replace(setup.workspaces[event.name], path=event.path))
        case WorkSuspended(suspension=one) | SuspensionLifted(suspension=one):
            others = tuple(s for s in setup.suspensions if (s.subject, s.name) != (one.subject, one.name))
            return replace(setup, suspensions=(*others, one) if isinstance(event, WorkSuspended) else others)
        case SettingChanged() | SettingReset():
            holder = setup.workspaces[event.workspace] if event.workspace else setup
            settings = {key: value for key, value in holder.settings.items() if key != event.key}
            if isinstance(event, SettingChanged):
                settings[event.key] = event.value
            if isinstance(holder, Workspace):
                return _with(setup, replace(holder, settings=settings))
            return replace(setup, settings=settings)
    return setup


def _with(setup: Setup, workspace: Workspace) -> Setup:
    return replace(setup, workspaces={**setup.workspaces, workspace.name: workspace})


SETUP = Aggregate("setup", "Setup", SetupEvent, evolve, Setup(None, {}, {}))
