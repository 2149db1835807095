"""A session's file: JSON lines, only ever added to."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

import msgspec
from msgspec.structs import replace

from adapters.agent.home import Home
from adapters.agent.keys import Keys
from domain.agent.messages import Message
from domain.errors import NotFoundError
from domain.log import Value
from domain.usage import Tokens

KEPT = 50
_FOLDER = "data/sessions"


class Began(Value, frozen=True, tag="began"):
    cwd: str


class Said(Value, frozen=True, tag="said"):
    message: Message


class Replaced(Value, frozen=True, tag="replaced"):
    """The history from here on, as after a compaction."""

    history: tuple[Message, ...] = ()


class Used(Value, frozen=True, tag="used"):
    id: str
    model: str
    tokens: Tokens


Line = Began | Said | Replaced | Used


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{token_hex(4)}"


def latest(home: Home, cwd: Path) -> str:
    for path in _newest_first(home):
        with path.open("rb") as file, suppress(ValueError):  # An empty file is no session.
            if msgspec.json.decode(file.readline(), type=Began).cwd == str(cwd):
                return path.stem
    raise NotFoundError(f"There is no session to resume in {cwd}. Start one without --resume.")


def _newest_first(home: Home) -> list[Path]:
    ages = {}
    for path in (home.path / _FOLDER).glob("*.jsonl"):
        with suppress(FileNotFoundError):  # Another agent has just pruned it.
            ages[path] = path.stat().st_mtime_ns
    return sorted(ages, key=ages.__getitem__, reverse=True)


class Transcript:
    def __init__(self, home: Home, session: str, cwd: Path, keys: Keys, *, kept: bool) -> None:
        if not re.fullmatch(r"[\w-]{1,100}", session):
            raise NotFoundError(f"There is no session {session!r}.")
        self.history: list[Message] = []
        self._home, self._cwd, self._keys, self.kept = home, cwd, keys, kept
        self._path = home.path / _FOLDER / f"{session}.jsonl"
        self._torn = False

    def load(self) -> None:
        if not self._path.is_file():
            raise NotFoundError(f"There is no session {self._path.stem!r}. The newest {KEPT} are kept.")
        data, decode = self._path.read_bytes(), msgspec.json.Decoder(Line).decode
        self._torn = not data.endswith(b"\n")
        for text in data.splitlines():
            with suppress(ValueError):  # The line that a crash cut short.
                match decode(text):
                    case Said(message):
                        self.history.append(message)
                    case Replaced(history):
                        self.history = list(history)

    def add(self, message: Message) -> None:
        self._write(Said(replace(message, sealed=())))  # Redacting would break the seal, and no later turn needs it.
        self.history.append(message)

    def replace(self, history: Sequence[Message]) -> None:
        self._write(_replaced(history))
        self.history = list(history)

    def used(self, model: str, tokens: Tokens) -> None:
        self._write(Used(token_hex(8), model, tokens))

    def _write(self, line: Line) -> None:
        if not self.kept:
            return
        lines = [line]
        if not self._path.exists():  # It is new, or was pruned while it sat idle.
            self._home.folder(_FOLDER)
            for old in _newest_first(self._home)[KEPT - 1 :]:
                old.unlink(missing_ok=True)
            lines[:0] = [Began(str(self._cwd)), _replaced(self.history)]
        redacted = (self._keys.redact(msgspec.to_builtins(one)) for one in lines)
        with self._path.open("ab") as file:
            file.write(b"\n" * self._torn + msgspec.json.Encoder().encode_lines(redacted))
        self._torn = False


def _replaced(history: Sequence[Message]) -> Replaced:
    return Replaced(tuple(replace(message, sealed=()) for message in history))
