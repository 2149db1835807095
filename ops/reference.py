"""The reference pages, made from the code: `make reference`."""

import inspect
import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from cyclopts.docs.markdown import generate_markdown_docs

from api.graphql.schema import schema
from domain.catalog import AGGREGATES, TOPICS
from domain.log import Event
from domain.setup.catalog import SETTINGS
from domain.setup.setting import Setting
from domain.teams.definition import json_schema
from ops.cli.main import build

_MADE = "Made from the code by `make reference`."
_LONGEST_DEFAULT = 60
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def pages() -> dict[str, str]:
    """Each page's text, by its path under docs/."""
    return {
        "schema.graphql": f"# {_MADE}\n\n{schema.as_str()}\n",
        "team.schema.json": json.dumps(json_schema(), indent=2) + "\n",
        "reference/settings.md": _settings(),
        "reference/events.md": _events(),
        "reference/cli.md": _commands(),
    }


def _settings() -> str:
    rows = [
        (f"`{key}`", _kind(setting.schema()), _default(setting), ", ".join(setting.levels), setting.help)
        for key, setting in sorted(SETTINGS.items())
    ]
    lead = f"{_MADE} [Settings](../settings.md) explains the levels."
    return f"# Every setting\n\n{lead}\n\n{_table(('Key', 'Takes', 'Default', 'Levels', 'Meaning'), rows)}"


def _default(setting: Setting[Any]) -> str:
    text = json.dumps(msgspec.to_builtins(setting.default), ensure_ascii=False)
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT and "`" not in text else "see `harmonic config get`"


def _kind(shape: dict[str, Any]) -> str:
    """A JSON Schema in a few words."""
    match shape:
        case {"anyOf": choices}:
            return " or ".join(map(_kind, choices))
        case {"enum": words}:
            return ", ".join(f"`{word}`" for word in words)
        case {"$ref": target}:
            return str(target).rpartition("/")[2]
        case {"items": dict(item)}:
            return f"list of {_kind(item)}"
        case {"additionalProperties": dict(item)}:
            return f"map of {_kind(item)}"
    bounds = ", ".join(f"{sign} {shape[bound]}" for bound, sign in _BOUNDS.items() if bound in shape)
    return f"{shape.get('type', 'any')} {bounds}".strip()


def _events() -> str:
    sections = [f"# Every event\n\n{_MADE} [The API](../api.md#the-log) shows what surrounds an event's data.\n"]
    for aggregate in AGGREGATES:
        rows = [_event(event) for event in TOPICS.values() if issubclass(event, aggregate.events)]
        title = aggregate.noun[0].upper() + aggregate.noun[1:]
        sections.append(f"## {title}\n\n{_table(('Type', 'Data', 'Meaning'), rows)}")
    return "\n".join(sections)


def _event(event: type[Event]) -> tuple[str, str, str]:
    fields = ", ".join(f"`{field.encode_name}`" for field in msgspec.structs.fields(event))
    return f"`{event.topic()}`", fields, inspect.cleandoc(vars(event).get("__doc__") or "")


def _commands() -> str:
    text = generate_markdown_docs(build(), heading_level=2, generate_toc=False, no_root_title=True, skip_preamble=True)
    # For a nested command, cyclopts 5.11 lists the negative flags that the root has turned off.
    text = re.sub(r", --(no|empty)-[\w-]+(?=[,`])", "", text)
    text = re.sub(r"\*\*Every command\*\*:\n\n(\* .*\n)+\n?", "", text)
    lead = f"{_MADE} Every command also takes `--json` and `--data-dir`: see [the command line](../cli.md)."
    return f"# Every command\n\n{lead}\n\n{text.strip()}\n"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


if __name__ == "__main__":
    for name, page in pages().items():
        (path := Path(sys.argv[1], name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, "utf-8")
