"""The settings pages. The browser makes each control from its setting's JSON Schema: see controls.js."""

import json
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import ask
from api.console.render import page, render, url, workspace_of
from api.console.settings_tabs import OTHER, PROMPTS, TABS, Section, Tab, label_of, section_of
from domain.exports.settings import PATTERNS, S3_KEY_ID, S3_SECRET_KEY
from domain.setup.catalog import SETTINGS
from domain.setup.commands import rows_of
from domain.setup.overlay import arrangement
from domain.setup.scope import Scope
from domain.setup.setting import Level, Setting, stored
from domain.setup.settings import HARNESSES

_EVERY_TAB = "harnesses { name command installed builtIn install profile }"


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, tab.path, partial(_settings, tab)) for tab in TABS if tab is not PROMPTS]


def tab_links(scope: Scope, workspace: str | None) -> list[tuple[str, str]]:
    shown = (tab for tab in TABS if tab is not OTHER or _declared(scope, OTHER.sections[0]))
    return [(url(tab.path, workspace=workspace), tab.title) for tab in shown]


async def _settings(tab: Tab, backend: Backend, request: Request) -> Response:
    workspace = workspace_of(request)
    scope = Scope(await backend.journal.setup(), workspace)
    declared = "($workspace: String)" if "$workspace" in tab.query else ""
    sections = [
        (section, [_field(scope, setting) for setting in _declared(scope, section)])
        for section in tab.sections
        if workspace or not section.workspace_only
    ]
    return await render(
        backend,
        request,
        "settings.html",
        **await ask(backend, f"query{declared} {{ {_EVERY_TAB} {tab.query} }}", workspace=workspace),
        tab=tab,
        tabs=tab_links(scope, workspace),
        sections=[(section, fields) for section, fields in sections if fields or section.more],
        harness_schema=json.dumps(HARNESSES.schema()),
        changed_harnesses=scope[HARNESSES],
        s3_keys={S3_KEY_ID: "Access key ID", S3_SECRET_KEY: "Secret access key"},
    )


def _declared(scope: Scope, section: Section) -> list[Setting[Any]]:
    """Harnesses have commands of their own, which refuse to remove one that is in use."""
    here = (one for one in SETTINGS.values() if scope.level in one.levels and one is not HARNESSES)
    return [one for one in here if section_of(one.key) is section]


def _field(scope: Scope, setting: Setting[Any]) -> dict[str, Any]:
    """`above` holds the global rows that run beside a Workspace's own."""
    inherits = scope.level is Level.WORKSPACE and Level.GLOBAL in setting.levels
    adds = inherits and (setting.overlay or setting is PATTERNS)
    value, unset = scope[setting], scope.inherited(setting)
    above = unset if adds else ()
    if adds and setting.overlay:
        value, unset = rows_of(scope, setting), arrangement(above, ())
    elif adds:
        value, unset = scope.own(setting) or (), ()
    field = {
        "key": setting.key,
        "label": label_of(setting.key),
        "schema": setting.schema(),
        "value": stored(value),
        "unset": stored(unset),
        "above": stored(above),
        "own": scope.source(setting) is scope.level,
        "overrides": inherits and not adds,
    }
    return field | {"help": setting.help, "json": json.dumps(field)}  # Jinja's tojson would sort a schema's fields.
