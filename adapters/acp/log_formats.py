"""Where each agent's own log tells the tokens of a model call. None of these formats is documented."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from domain.usage import Tokens

Call = tuple[str, str | None, Tokens]
"""A model call's id, its Model, and its tokens so far. A call may be logged several times."""

_OPENCODE_FAMILY = """
    WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
"""


def _claude(lines: Iterable[Any]) -> Iterator[Call]:
    names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    for line in lines:
        match line:
            case {"type": "assistant", "message": {"id": str(call), "model": str(model), "usage": dict(usage)}}:
                yield call, model, Tokens(*_counts(usage, *names))


def _codex(lines: Iterable[Any]) -> Iterator[Call]:
    names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
    for line in lines:
        match line:
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                yield "", model, Tokens()
            case {"payload": {"info": {"total_token_usage": dict(total), "last_token_usage": dict(usage)}}}:
                yield str(total), None, _apart(*_counts(usage, *names))  # Only the running total tells calls apart.


def _gemini(lines: Iterable[Any]) -> Iterator[Call]:
    for line in lines:
        match line:
            case {"type": "gemini", "id": str(call), "model": str(model), "tokens": dict(usage)}:
                given, output, thought, read = _counts(usage, "input", "output", "thoughts", "cached")
                yield call, model, _apart(given, output + thought, read, 0)


def _harmonic(lines: Iterable[Any]) -> Iterator[Call]:
    for line in lines:
        match line:
            case {"type": "used", "id": str(call), "model": str(model), "tokens": dict(usage)}:
                yield call, model, Tokens(*_counts(usage, "input", "output", "cacheRead", "cacheWrite"))


def _copilot(lines: Iterable[Any]) -> Iterator[Call]:
    names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
    for line in lines:
        match line:
            case {"type": "session.usage_record", "id": str(call), "data": {"usage": {"model": str(model)} as usage}}:
                yield call, model, _apart(*_counts(usage, *names))


LINE_FORMATS: Mapping[str, Callable[[Iterable[Any]], Iterator[Call]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
    "harmonic": _harmonic,
}


def opencode_calls(path: Path, session: str) -> Iterator[Call]:
    for row in opencode_rows(path, session, ("message",)):
        match row["data"]:
            case {"modelID": str(model), "tokens": {"cache": dict(cache)} as usage}:
                given, output, thought = _counts(usage, "input", "output", "reasoning")
                yield row["id"], model, Tokens(given, output + thought, *_counts(cache, "read", "write"))


def opencode_rows(
    path: Path, session: str, tables: Iterable[str] = ("session", "message", "part")
) -> Iterator[dict[str, Any]]:
    """Those of one Session and its subagents. The database also has every other Session, and credentials."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, timeout=2, check_same_thread=False)) as database:
        database.row_factory = sqlite3.Row
        for table in tables:
            column = "id" if table == "session" else "session_id"
            query = f"{_OPENCODE_FAMILY} SELECT * FROM {table} WHERE {column} IN family ORDER BY time_created, id"
            for row in map(dict, database.execute(query, [session])):
                yield {"table": table, **row} | ({"data": parsed(row["data"])} if "data" in row else {})


def parsed(text: bytes | str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None  # A crash of the agent's cut it short.


def _counts(figures: Mapping[str, Any], *names: str) -> list[int]:
    return [count if isinstance(count := figures.get(name), int) else 0 for name in names]


def _apart(all_input: int, output: int, read: int, written: int) -> Tokens:
    return Tokens(max(0, all_input - read - written), output, read, written)
