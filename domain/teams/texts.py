"""What a team's agents are told, and how their answers become fields."""

import re
from typing import Any

import msgspec

from domain.errors import WorkFailedError
from domain.teams.definition import REFERENCE, Agent, FieldType
from domain.teams.run import Run
from domain.text import listing

MAX_VALUE = 200_000
"""Characters in an input, and in what one agent writes to one field."""
MAX_DEPTH = 50
"""Levels of lists and objects in an input or a write. Far deeper ones could go into the log and not be read back."""


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join("- " + as_text(item).replace("\n", "\n  ") for item in value)
    return "" if value is None else value if isinstance(value, str) else msgspec.json.encode(value).decode()


def filled(run: Run, agent: Agent) -> str:
    """In one pass, so that a `${...}` inside a value stays text."""

    def value(reference: re.Match[str]) -> str:
        source, _, name = (reference[1] or "").partition(".")
        return as_text((run.input if source == "input" else run.state)[name]) if source else "${"

    return re.sub(rf"\$\$\{{|{REFERENCE.pattern}", value, agent.text)


def briefing(run: Run, agent: Agent) -> str:
    """Its text, and after that each field that it reads without saying where."""
    rest = [field for field in agent.reads if f"state.{field}" not in agent.references]
    return "\n\n".join([filled(run, agent), *(f"{field}:\n{as_text(run.state[field])}" for field in rest)])


def prompt(run: Run, agent: Agent) -> str:
    kinds = run.definition.fields
    if len(agent.writes) > 1:
        keys = ", ".join(f'"{field}" ({kinds[field]})' for field in agent.writes)
        form = f"Answer with one JSON object and nothing else. Its keys: {keys}."
    elif kinds[agent.writes[0]] == "json":
        form = "Answer with JSON and nothing else."
    elif agent.landing == "vote":
        form = "Your answer is a ballot, counted by its exact words. Give the answer alone, with no reasons."
    else:
        return briefing(run, agent)
    return f"{briefing(run, agent)}\n\n{form}"


def stdin(run: Run, agent: Agent) -> bytes:
    """A command that lists what it reads gets only that."""
    return msgspec.json.encode({"input": run.input, "state": {f: run.state[f] for f in agent.reads or run.state}})


def from_words(run: Run, agent: Agent, words: str) -> dict[str, Any]:
    if len(agent.writes) > 1:
        return from_object(run, agent, words)
    kinds, words = run.definition.fields, words.strip()
    return {
        field: _shaped(field, kinds[field], _json(words) if kinds[field] == "json" else words) for field in agent.writes
    }


def from_object(run: Run, agent: Agent, text: str) -> dict[str, Any]:
    if not (agent.writes or text.strip()):
        return {}
    written = _json(text)
    if not isinstance(written, dict):
        raise WorkFailedError(f"Its answer must be a JSON object with {listing(agent.writes)}.")
    if strange := [field for field in written if field not in agent.writes]:
        raise WorkFailedError(f"It wrote {listing(strange)}, which is not in its writes.")
    if (missing := [field for field in agent.writes if written.get(field) is None]) and agent.landing == "exclusive":
        raise WorkFailedError(f"It did not write {listing(missing)}.")
    kinds = run.definition.fields
    return {field: _shaped(field, kinds[field], value) for field, value in written.items() if value is not None}


def _json(text: str) -> Any:
    try:
        return msgspec.json.decode(re.sub(r"\A```\w*|```\Z", "", text.strip()))
    except (msgspec.DecodeError, RecursionError) as error:
        raise WorkFailedError(f"Its answer is not JSON ({error}).") from None


def _shaped(field: str, kind: FieldType, value: Any) -> Any:
    if deeper(value, MAX_DEPTH):
        raise WorkFailedError(f"What it wrote to {field} is nested more than {MAX_DEPTH} deep.")
    if len(as_text(value)) > MAX_VALUE:
        raise WorkFailedError(f"It wrote more than {MAX_VALUE:,} characters to {field}.")
    if kind == "list":
        return value if isinstance(value, list) else [value] if value != "" else []
    if kind == "text" and not isinstance(value, str):
        raise WorkFailedError(f"{field} is text, and it wrote something else.")
    return value


def deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return not levels or any(deeper(one, levels - 1) for one in (value.values() if isinstance(value, dict) else value))


def from_note(run: Run, agent: Agent, note: str) -> dict[str, Any]:
    return {field: _shaped(field, run.definition.fields[field], note.strip()) for field in agent.writes}


def ballot(value: Any) -> str:
    """Case, spacing and a closing full stop do not matter. An empty one is an abstention."""
    text = (
        as_text(value)
        if value is None or isinstance(value, str)
        else msgspec.json.encode(value, order="sorted").decode()
    )
    return " ".join(text.split()).casefold().strip(".!*`\"' ")
