"""The log that an agent keeps for itself. It has what ACP leaves out, such as the tokens of each model call."""

import glob
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from domain.setup.harness import Harness
from domain.usage import Tokens

Call = tuple[str, str | None, Tokens]
"""A model call's id, its Model, and its tokens so far."""

_CHUNK = 1 << 18
_OPENCODE_FAMILY = """
    WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
"""


def places(pattern: str, env: Mapping[str, str], session: str = "") -> list[Path]:
    """The files that a path of a profile stands for, for an agent with this environment."""
    pattern = re.sub(r"\$\{(\w+)(?::-(.*?))?\}", lambda m: glob.escape(env.get(m[1], "")) or m[2] or "", pattern)
    if pattern.startswith("~"):
        pattern = glob.escape(env.get("HOME") or str(Path.home())) + pattern[1:]
    pattern = pattern.replace("{session}", session).replace("{short_session}", session[:8])
    return sorted(path for found in glob.glob(pattern) if (path := Path(found)).is_file())  # noqa: PTH207


class OwnLog:
    """One Session's part of it. Every method reads the disk, so call them in a thread."""

    def __init__(self, harness: Harness, env: Mapping[str, str], session: str) -> None:
        self._harness, self._env, self._session = harness, env, session
        self._offsets: dict[Path, int] = {}
        self._calls: dict[str, Tokens] = {}
        self._model: str | None = None

    def files(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Each file's name and content."""
        for path in self._paths():
            if self._harness.log_format == "opencode":
                yield f"{self._session}.jsonl", self._opencode_rows(path)
            else:
                yield path.name, _content(path)

    def new_calls(self) -> list[tuple[str | None, Tokens]]:
        """The Model and tokens of what was logged since the last look."""
        readers = {"claude": self._claude_calls, "codex": self._codex_calls, "opencode": self._opencode_calls}
        if not (read := readers.get(self._harness.log_format)):
            return []
        new = []
        for path in self._paths():
            with suppress(OSError, sqlite3.Error):  # It is being made, or is locked. The next look gets it.
                for call, model, tokens in read(path):
                    known = self._calls.get(call, Tokens())
                    if (gain := tokens.beyond(known)).total:
                        self._calls[call] = known + gain
                        new.append((model, gain))
        return new

    def _paths(self) -> list[Path]:
        if not re.fullmatch(r"\w[\w.-]*", self._session):  # The agent chose it, and it goes into a path.
            return []
        return [path for pattern in self._harness.logs for path in places(pattern, self._env, self._session)]

    def _new_lines(self, path: Path, *wanted: bytes) -> Iterator[Any]:
        with path.open("rb") as file:
            file.seek(self._offsets.setdefault(path, 0))
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._offsets[path] += len(line)
                if any(word in line for word in wanted):
                    yield _parsed(line)

    def _claude_calls(self, path: Path) -> Iterator[Call]:
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        for line in self._new_lines(path, b'"usage"'):
            match line:
                case {"type": "assistant", "message": {"id": str(call), "model": str(model), "usage": dict(usage)}}:
                    yield call, model, Tokens(*_counts(usage, *names))

    def _codex_calls(self, path: Path) -> Iterator[Call]:
        names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
        for line in self._new_lines(path, b'"token_count"', b'"turn_context"'):
            match line:
                case {"type": "turn_context", "payload": {"model": str(model)}}:
                    self._model = model
                case {"payload": {"info": {"total_token_usage": dict(total), "last_token_usage": dict(usage)}}}:
                    given, output, read, written = _counts(usage, *names)
                    # A count is sometimes logged again, and only the running total tells one call from the next.
                    yield str(total), self._model, Tokens(max(0, given - read - written), output, read, written)

    def _opencode_calls(self, path: Path) -> Iterator[Call]:
        with closing(_database(path)) as database:
            query = f"{_OPENCODE_FAMILY} SELECT id, data FROM message WHERE session_id IN family"
            for call, data in database.execute(query, [self._session]):
                match _parsed(data):
                    case {"modelID": str(model), "tokens": {"cache": dict(cache)} as usage}:
                        given, output, thought = _counts(usage, "input", "output", "reasoning")
                        yield call, model, Tokens(given, output + thought, *_counts(cache, "read", "write"))

    def _opencode_rows(self, path: Path) -> Iterator[bytes]:
        """Its one database holds every Session on the machine, and credentials."""
        with closing(_database(path)) as database:
            database.row_factory = sqlite3.Row
            for table, column in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
                query = f"{_OPENCODE_FAMILY} SELECT * FROM {table} WHERE {column} IN family ORDER BY time_created, id"
                for row in map(dict, database.execute(query, [self._session])):
                    data = {"data": _parsed(row["data"])} if "data" in row else {}
                    yield msgspec.json.encode({"table": table, **row, **data}) + b"\n"


def _content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _database(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=2, check_same_thread=False)


def _parsed(text: bytes | str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None  # A crash of the agent's cut it short.


def _counts(figures: Mapping[str, Any], *names: str) -> list[int]:
    return [count if isinstance(count := figures.get(name), int) else 0 for name in names]
