"""Reading a team file. A key that is wrong is reported and left out, so that every fault is found at once."""

import re
import tomllib
from difflib import get_close_matches
from typing import Any, get_args, get_origin

import msgspec

from domain.log import Value
from domain.teams.definition import NAME, Definition, Table, TeamName
from domain.text import one_line

MAX_CHARACTERS = 500_000
MAX_AGENTS = 500

_WORDS = {
    "str": "text",
    "int": "a number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}
_SLIPS = {
    "^```": "Remove the Markdown fence around the file.",
    "[“”‘’]": "Use straight quotes.",
    "\u00a0": "Type a plain space in place of the no-break one.",
}
"""What pasting from a page does to a line, and the fix."""


class Fault(Value, frozen=True):
    """`place` is a dotted path into the file, such as `agents.editor.after`."""

    place: str
    problem: str
    fix: str
    line: int | None = None

    def __str__(self) -> str:
        where = ", ".join(filter(None, (f"line {self.line}" if self.line else "", self.place)))
        return f"{where}: {self.problem} {self.fix}"


def tidy(source: str) -> str:
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read(source: str) -> tuple[Definition | None, list[Fault]]:
    if len(source) > MAX_CHARACTERS:
        return None, [Fault("the file", f"It has more than {MAX_CHARACTERS:,} characters.", "Split the team.")]
    try:
        document = tomllib.loads(source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        text = source.split("\n")[int(line[1]) - 1] if line else source
        fix = next((fix for slip, fix in _SLIPS.items() if re.search(slip, text)), "Correct the TOML there.")
        return None, [Fault("the file", f"{one_line(str(error))}.", fix, int(line[1]) if line else None)]
    faults: list[Fault] = []
    fields = _table(document, Definition, "", faults)
    if len(fields.get("agents", ())) > MAX_AGENTS:
        return None, [Fault("agents", f"There are more than {MAX_AGENTS}.", "Split the team.")]
    fields = {"name": "unnamed", "agents": {}} | fields
    return Definition(**fields), faults


def nearest(name: str, known: list[str], otherwise: str) -> str:
    found = get_close_matches(name, known, n=1)
    return f"Did you mean {found[0]!r}?" if found else otherwise


def located(fault: Fault, source: str) -> Fault:
    """The fault with the line of its key or, failing that, of the nearest table above it."""
    lines, table = {}, ""
    for number, text in enumerate(source.split("\n"), 1):
        if header := re.match(r"\s*\[([^\[\]]+)\]\s*(#|$)", text):
            lines[table := re.sub(r"[\s\"']", "", header[1])] = number
        elif key := re.match(r"\s*[\"']?([\w.-]+)[\"']?\s*=", text):
            lines.setdefault(f"{table}.{key[1]}".lstrip("."), number)
    place = fault.place
    while place and place not in lines:
        place = place.rpartition(".")[0]
    return msgspec.structs.replace(fault, line=fault.line or lines.get(place))


def _table(given: dict[str, Any], kind: type[Table], place: str, faults: list[Fault]) -> dict[str, Any]:
    declared, fields = {field.name: field for field in msgspec.structs.fields(kind)}, {}
    for key, value in given.items():
        if key not in declared:
            fix = nearest(key, list(declared), f"Use one of {', '.join(declared)}.")
            faults.append(Fault(f"{place}{key}", "There is no such key.", fix))
        elif (read := _value(value, declared[key].type, f"{place}{key}", faults)) is not None:
            fields[key] = read
    for key in (key for key, field in declared.items() if field.required and key not in given):
        faults.append(Fault(f"{place}{key}", "It is missing.", "Add it."))
    return fields


def _value(value: Any, kind: Any, place: str, faults: list[Fault]) -> Any:
    inner = next((one for one in (kind, *get_args(kind)) if isinstance(one, type) and issubclass(one, Table)), None)
    if isinstance(value, dict) and get_origin(kind) is dict:
        for name in (name for name in value if not NAME.fullmatch(name)):
            faults.append(
                Fault(f"{place}.{name}", "This is no name.", "Use letters, digits, '_' and '-', a letter first.")
            )
        read = {name: _value(one, get_args(kind)[1], f"{place}.{name}", faults) for name, one in value.items()}
        return {name: one for name, one in read.items() if one is not None}
    if isinstance(value, dict) and inner:
        fields = _table(value, inner, f"{place}.", faults)
        whole = all(field.name in fields for field in msgspec.structs.fields(inner) if field.required)
        return inner(**fields) if whole else None
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        faults.append(Fault(place, f"It cannot be {one_line(repr(value), 60)}.", _fix(place, kind, str(error))))
        return None


def _fix(place: str, kind: Any, error: str) -> str:
    schema = msgspec.json.schema(kind)
    if choices := [choice for option in schema.get("anyOf", [schema]) for choice in option.get("enum", ())]:
        return f"Use one of {', '.join(choices)}."
    if "Expected `float` " in error and "e+308" in error:
        return "Give a finite number, or put it in quotes."
    if place == "name":
        return "Use lowercase letters, digits, '.', '_' and '-'."
    if expected := re.match(r"Expected `([\w |]+)`, got", error):
        return (
            f"Give {' or '.join(dict.fromkeys(_WORDS[word] for word in expected[1].split(' | ') if word in _WORDS))}."
        )
    return f"{error}."


def beyond(known: list[Fault], found: list[Fault]) -> list[Fault]:
    """Those that do not merely follow from a key that could not be read."""
    broken = {fault.place for fault in known}
    tables = {place.rpartition(".")[0] for place in broken}
    lost = {repr(place.partition(".")[2]) for place in broken if place.count(".") == 1}
    return [f for f in found if f.place not in broken | tables and not any(name in f.problem for name in lost)]


def is_team_name(name: str) -> bool:
    try:
        return bool(msgspec.convert(name, TeamName))
    except (msgspec.ValidationError, UnicodeEncodeError):
        return False
