"""The ways in which models write tool calls as text. Reading raises ValueError, in words meant for the model."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from domain.agent.messages import Call, Message, ToolSpec

_JSON = json.JSONDecoder(strict=False)  # Models put real line breaks in strings.
_NAME = r"[\w.-]+"


@dataclass(frozen=True)
class Dialect:
    openers: tuple[str, ...]
    """What a call starts with. A line break in front stands for the start of a line."""
    read_one: Callable[[str, int], tuple[Call | None, int]]
    """Given where an opener stands: the call, if it is one, and where it ends."""
    write: Callable[[Call], str]
    rules: str

    def find(self, text: str, start: int = 0) -> int | None:
        found = re.compile("|".join(map(re.escape, self.openers))).search(text, start)
        return found.start() if found else None

    def read(self, text: str) -> tuple[str, list[Call]]:
        """The words before the first call, and the calls. Words after one can only be guesses at its result."""
        text, calls, end, first = "\n" + text, [], 0, None
        while (start := self.find(text, end)) is not None:
            call, end = self.read_one(text, start)
            if call:
                json.dumps(call.arguments, ensure_ascii=False).encode()  # Refuses half a surrogate pair.
                calls.append(call)
                first = start if first is None else first
        return text[:first].strip(), calls

    def teach(self, tools: Sequence[ToolSpec]) -> str:
        example = self.write(Call("tool_name", {"first": "some text", "second": "two\nlines\n"}))
        listed = "\n".join(f"- {tool.name}({_signature(tool.schema)}): {tool.description}" for tool in tools)
        return (
            f"To use a tool, write a call like this, then stop and wait for its result:\n{example}\n{self.rules}\n"
            f"A reply without a call ends your turn.\nTools (? marks an optional argument):\n{listed}"
        )

    def as_text(self, history: Sequence[Message]) -> list[Message]:
        """The history for a server that is told nothing of tools."""
        names = {call.id: call.name for message in history for call in message.calls}
        return [
            Message("user", f"{'Error from' if one.failed else 'Result of'} {names[one.answers]}:\n{one.text}")
            if one.role == "tool"
            else Message(one.role, "\n".join([one.text, *map(self.write, one.calls)]).strip())
            for one in history
        ]


def typed(arguments: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Some dialects have only text. The tool's schema says which of it stands for numbers, lists and the like."""
    result = dict(arguments)
    for name, value in arguments.items():
        kind = schema.get("properties", {}).get(name, {}).get("type")
        if isinstance(value, str) and kind in ("integer", "number", "boolean", "array", "object"):
            try:
                result[name] = json.loads(value.lower() if kind == "boolean" else value)
            except ValueError:
                raise ValueError(f"{name} must be a JSON {kind}") from None
    return result


def _signature(schema: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}{'' if name in schema.get('required', ()) else '?'}: "
        + ("|".join(map(str, shape.get("enum", ()))) or str(shape.get("type", "any")))
        for name, shape in schema.get("properties", {}).items()
    )


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _expect(pattern: str, text: str, at: int, what: str) -> re.Match[str]:
    if found := re.compile(pattern, re.DOTALL).match(text, at):
        return found
    raise ValueError(f"expected {what} at {text[at : at + 40]!r}")


def _read_line(text: str, at: int) -> tuple[Call, int]:
    head = _expect(rf"\nCALL +({_NAME})", text, at, "a tool's name")
    arguments, blocks, at = {}, [], head.end()
    while not (end := re.compile(r"[ \t\r]*(?=\n|\Z)").match(text, at)):
        key = _expect(rf"[ \t]+({_NAME})=", text, at, "key=value (put a value with spaces in double quotes)")
        if text.startswith(('"', "[", "{"), key.end()):
            arguments[key[1]], at = _JSON.raw_decode(text, key.end())
            continue
        value = _expect(r"<<['\"]?(\w+)['\"]?|'([^'\n]*)'|(\S*)", text, key.end(), "a value")
        arguments[key[1]], at = value[2] or value[3] or "", value.end()
        if value[1]:
            blocks.append((key[1], value[1]))
    at = end.end()
    for name, word in blocks:
        block = _expect(rf"\n((?:[^\n]*\n)*?){word}\r?(?=\n|\Z)", text, at, f"lines that end with the line {word}")
        arguments[name], at = block[1], block.end()
    return Call(head[1], arguments), at


def _write_line(call: Call) -> str:
    words, blocks = [f"CALL {call.name}"], []
    for name, value in call.arguments.items():
        if isinstance(value, str) and value.endswith("\n"):
            word = "END"
            while word in value:
                word += "_"
            words.append(f"{name}=<<{word}")
            blocks.append(value + word)
        else:
            words.append(f"{name}={_dumps(value)}")
    return "\n".join([" ".join(words), *blocks])


_QUOTE = '<|"|>'
_GEMMA_TOKEN = re.compile(rf'<\|"\|>(.*?)<\|"\|>|"(?:\\.|[^"\\])*"|({_NAME})(?=\s*:)|[\w.+-]+|.', re.DOTALL)


def _read_gemma(text: str, at: int) -> tuple[Call, int]:
    head = _expect(rf"<\|tool_call>\s*call:({_NAME})\s*(?=\{{)", text, at, "call:NAME{")
    parts, depth = [], 0
    for token in _GEMMA_TOKEN.finditer(text, head.end()):
        parts.append(_dumps(token[token.lastindex]) if token.lastindex else token[0])
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return Call(head[1], _JSON.decode("".join(parts))), token.end()
    raise ValueError("the call has no closing brace")


def _gemma_value(value: Any) -> str:
    match value:
        case str() if _QUOTE not in value + _QUOTE[:-1]:
            return _QUOTE + value + _QUOTE
        case dict():
            return "{" + ",".join(f"{key}:{_gemma_value(inner)}" for key, inner in value.items()) + "}"
        case list():
            return "[" + ",".join(map(_gemma_value, value)) + "]"
    return _dumps(value)


def _read_json(text: str, at: int) -> tuple[Call | None, int]:
    """Outside its tags, JSON is a call only if it has the shape of one."""
    head = _expect(r"(<tool_call>|\n```json)?\s*", text, at, "JSON")
    meant = head[1] == "<tool_call>" or re.compile(r'\{\s*"name":[^,]*,\s*"arguments"').match(text, head.end())
    try:
        value, end = _JSON.raw_decode(text, head.end())
    except ValueError:
        if meant:
            raise
        return None, at + 1
    match value:
        case {"name": str(name), "arguments": dict(arguments)} | {"name": str(name), "parameters": dict(arguments)}:
            return Call(name, arguments), end
    if meant:
        raise ValueError('a call needs "name", and an object as its "arguments"')
    return None, end


def _read_xml(text: str, at: int) -> tuple[Call, int]:
    head = _expect(rf"(?:<tool_call>\s*)?<function=({_NAME})>", text, at, "<function=NAME>")
    arguments, at = {}, head.end()
    part = rf"\s*(?:</function>|<parameter=({_NAME})>\n?(.*?)\n?</parameter>(?=\s*(?:<parameter=|</function>)))"
    while (found := _expect(part, text, at, "a whole <parameter=NAME>, then </function>"))[1]:
        arguments[found[1]], at = found[2], found.end()
    return Call(head[1], arguments), found.end()


def _write_xml(call: Call) -> str:
    parameters = "".join(
        f"<parameter={name}>\n{value if isinstance(value, str) else _dumps(value)}\n</parameter>\n"
        for name, value in call.arguments.items()
    )
    return f"<tool_call>\n<function={call.name}>\n{parameters}</function>\n</tool_call>"


DIALECTS = {
    "gemma": Dialect(
        ("<|tool_call>",),
        _read_gemma,
        lambda call: f"<|tool_call>call:{call.name}{_gemma_value(call.arguments)}<tool_call|>",
        "Nothing in a string is escaped.",
    ),
    "xml": Dialect(("<tool_call>", "<function="), _read_xml, _write_xml, "Nothing in a value is escaped."),
    "json": Dialect(
        ("<tool_call>", "\n```json", "\n{"),
        _read_json,
        lambda call: f"<tool_call>{_dumps({'name': call.name, 'arguments': call.arguments})}</tool_call>",
        "Between the tags stands one JSON object.",
    ),
    "call": Dialect(
        ("\nCALL ",),
        _read_line,
        _write_line,
        "CALL starts a line. A quoted value is a JSON string. For several lines write key=<<END, then the lines as "
        "they are, then END alone on a line. Several such blocks follow in the order of their keys.",
    ),
}


def recognised(sample: str, tool: str) -> str:
    """The dialect in which this text calls the tool. CALL lines are the easiest to teach a model that has none."""
    for name, dialect in DIALECTS.items():
        try:
            if any(call.name == tool for call in dialect.read(sample)[1]):
                return name
        except ValueError:
            continue
    return "call"
