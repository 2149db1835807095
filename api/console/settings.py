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
from api.console.settings_tabs import OTHER, PROMPTS, TABS, Section, Tab, label_of, section_of, shown_when
from domain.conversations.settings import RULES
from domain.exports.settings import PATTERNS, S3_KEY_ID, S3_SECRET_KEY
from domain.forges.address import NAMES
from domain.setup.catalog import SETTINGS
from domain.setup.commands import rows_of
from domain.setup.overlay import arrangement
from domain.setup.scope import Scope
from domain.setup.setting import Level, Setting, stored
from domain.setup.settings import HARNESSES
from domain.trackers.settings import FORGEJO_SECRET, JIRA_SECRET

_EVERY_TAB = "harnesses { name command installed builtIn install profile }"
_PLACEHOLDERS = {
    "defaults.model": "The Harness's own",
    "forge.kind": "Automatic",
    "tracker.localMarkdown.folder": ".scratch",
}


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, tab.path, partial(_settings, tab)) for tab in TABS if tab is not PROMPTS]


def tab_links(scope: Scope, workspace: str | None) -> list[tuple[str, str]]:
    shown = (tab for tab in TABS if tab is not OTHER or _declared(scope, OTHER.sections[0]))
    return [(url(tab.path, workspace=workspace), tab.title) for tab in shown]


async def _settings(tab: Tab, backend: Backend, request: Request) -> Response:
    workspace = workspace_of(request)
    scope = Scope(await backend.journal.setup(), workspace)
    asked = f"{_EVERY_TAB} {tab.query} {tab.workspace_query if workspace else ''}"
    declared = f"($workspace: String{'!' if workspace else ''})" if "$workspace" in asked else ""
    answer = await ask(backend, f"query{declared} {{ {asked} }}", workspace=workspace)
    hints = _PLACEHOLDERS | _triage_labels(scope, answer)
    sections = [
        (section, [_field(scope, setting, hints.get(setting.key)) for setting in _declared(scope, section)])
        for section in tab.sections
        if workspace or not section.workspace_only
    ]
    return await render(
        backend,
        request,
        "settings.html",
        **answer,
        forges=NAMES,
        token_secrets={"forgejo": scope[FORGEJO_SECRET], "jira": scope[JIRA_SECRET]},
        tab=tab,
        tabs=tab_links(scope, workspace),
        sections=[(section, fields) for section, fields in sections if fields or section.more],
        harness_schema=json.dumps(HARNESSES.schema()),
        changed_harnesses=scope[HARNESSES],
        s3_keys={S3_KEY_ID: "Access key ID", S3_SECRET_KEY: "Secret access key"},
    )


def _declared(scope: Scope, section: Section) -> list[Setting[Any]]:
    """Harnesses and permission rules have commands of their own, which guard their removal."""
    here = (one for one in SETTINGS.values() if scope.level in one.levels and one not in (HARNESSES, RULES))
    return [one for one in here if section_of(one.key) is section]


def _triage_labels(scope: Scope, answer: dict[str, Any]) -> dict[str, str]:
    """What an empty field comes to. For one that is filled in, that is not known."""
    in_force = answer.get("tracker", {}).get("triage") or {}
    labels = {f"tracker.labels.{role}": label for role, label in in_force.items()}
    return {key: "Inherit" if scope[SETTINGS[key]] else label for key, label in labels.items()}


def _field(scope: Scope, setting: Setting[Any], placeholder: str | None) -> dict[str, Any]:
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
        "placeholder": placeholder,
        "schema": setting.schema(),
        "value": stored(value),
        "unset": stored(unset),
        "above": stored(above),
        "own": scope.source(setting) is scope.level,
        "overrides": inherits and not adds,
    }
    # Jinja's tojson would sort a schema's fields.
    return field | {"json": json.dumps(field), "help": setting.help, "when": shown_when(setting.key)}
