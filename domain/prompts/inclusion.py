"""Fragments that include fragments must come to an end.

Every text that could come into force counts, also one that an override hides. So no revert needs checking.
"""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from domain.prompts.filling import included
from domain.prompts.parts import FRAGMENTS, PARTS
from domain.setup.scope import Scope
from domain.setup.setting import Level

MAX_CHARACTERS = 200_000
"""Of one part with its fragments, before any value is put in."""


def setting_key(part_key: str) -> str:
    return f"prompts.{part_key}"


def tangle(scope: Scope, drafts: Mapping[str, str]) -> str | None:
    """What would go wrong, here or in a Workspace that inherits from here, if the drafts were saved."""
    for workspace, layers in _places(scope, {setting_key(key): text for key, text in drafts.items()}):
        texts = {
            key: [part.default, *(layer[setting_key(key)] for layer in layers if setting_key(key) in layer)]
            for key, part in PARTS.items()
        }
        if problem := _tangle(texts):
            where = f" with the texts of Workspace {workspace!r} and those it would revert to" if workspace else ""
            return problem.format(where=where)
    return None


def _places(scope: Scope, drafts: dict[str, str]) -> Iterator[tuple[str | None, list[dict[str, str]]]]:
    setup = scope.setup
    if scope.level is not Level.GLOBAL:
        yield scope.workspace.name, [setup.settings, scope.workspace.settings | drafts]
        return
    yield None, [setup.settings | drafts]
    for workspace in setup.workspaces.values():
        if any(setting_key(key) in workspace.settings for key in PARTS):
            yield workspace.name, [setup.settings | drafts, workspace.settings]


def _tangle(texts: Mapping[str, list[str]]) -> str | None:
    uses = {key: [[name for name in included(text) if name in FRAGMENTS] for text in texts[key]] for key in texts}
    graph = {key: dict.fromkeys(name for names in uses[key] for name in names) for key in uses}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        return f"Fragments would include each other{{where}}: {' → '.join(error.args[1][::-1])}. Take one out."
    sizes: dict[str, int] = {}
    for key in order:
        sizes[key] = max(
            len(text) + sum(sizes[name] for name in names) for text, names in zip(texts[key], uses[key], strict=True)
        )
        if sizes[key] > MAX_CHARACTERS:
            return f"{PARTS[key].name} would pass {MAX_CHARACTERS:,} characters{{where}}. Include fewer fragments."
    return None
