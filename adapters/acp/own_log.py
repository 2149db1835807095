"""The log that an agent keeps for itself. It has what ACP leaves out, such as the tokens of each model call."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from adapters.acp.log_formats import LINE_FORMATS, Call, opencode_calls, opencode_rows, parsed
from adapters.archive import content
from adapters.places import places
from domain.setup.harness import Harness
from domain.usage import Tokens

UNREADABLE = (OSError, sqlite3.Error)


class OwnLog:
    """One Session's part of it. Every method reads the disk, so call them in a thread."""

    def __init__(self, harness: Harness, env: Mapping[str, str], session: str) -> None:
        self.session = session
        self._patterns, self._format, self._env = harness.logs, harness.log_format, env
        self._offsets: dict[Path, int] = {}
        self._calls: dict[str, Tokens] = {}
        self._model: str | None = None

    def files(self) -> dict[str, Iterator[bytes]]:
        """The content of each file, by name. Nothing is read until it is asked for."""
        if self._format != "opencode":
            return {path.name: content(path) for path in self._paths()}
        for path in self._paths():
            if list(opencode_rows(path, self.session, ("session",))):
                rows = opencode_rows(path, self.session)
                return {"opencode.jsonl": (msgspec.json.encode(row) + b"\n" for row in rows)}
        return {}

    def new_calls(self) -> list[tuple[str | None, Tokens]]:
        """The Model and tokens of what was logged since the last look."""
        new = []
        for path in self._paths():
            with suppress(*UNREADABLE):  # It is being made, or is locked. The next look gets it.
                for call, model, tokens in self._read_calls(path):
                    known, self._model = self._calls.get(call, Tokens()), model or self._model
                    if (gain := tokens.beyond(known)).total:
                        self._calls[call] = known + gain
                        new.append((self._model, gain))
        return new

    def _paths(self) -> list[Path]:
        if not re.fullmatch(r"\w[\w.-]{0,199}", self.session):  # The agent chose it, and it goes into paths.
            return []
        return [path for pattern in self._patterns for path in places(pattern, self._env, self.session)]

    def _read_calls(self, path: Path) -> Iterator[Call]:
        if self._format == "opencode":
            yield from opencode_calls(path, self.session)
        elif read := LINE_FORMATS.get(self._format):
            yield from read(self._new_lines(path))

    def _new_lines(self, path: Path) -> Iterator[Any]:
        with path.open("rb") as file:
            file.seek(self._offsets.setdefault(path, 0))
            for line in file:
                if line.endswith(b"\n"):
                    self._offsets[path] += len(line)
                    yield parsed(line)
