"""The agent's own tools. Each method is one, and its docstring is what the model is told."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from adapters.agent.bounded import Bounded
from adapters.agent.user import Tool
from adapters.children import Child
from domain.agent.messages import ToolSpec
from domain.errors import InvalidError, WorkFailedError

_DRAIN_SECONDS = 0.5
_LARGEST_EDIT = 20_000_000


class _Arguments(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Read(_Arguments):
    path: str
    offset: Annotated[int, Meta(ge=0)] = 1
    limit: Annotated[int, Meta(ge=1)] = 2000


class _Search(_Arguments):
    pattern: str
    path: str = "."
    glob: str = "*"


class _Edit(_Arguments):
    path: str
    old: Annotated[str, Meta(min_length=1)]
    new: str
    all: bool = False


class _Write(_Arguments):
    path: str
    content: str


class _Run(_Arguments):
    command: str
    timeout: Annotated[int, Meta(ge=1, le=3600)] = 300


class Workbench:
    def __init__(self, cwd: Path, env: Mapping[str, str], limit: Callable[[], int]) -> None:
        self._cwd, self._env, self._limit = cwd.resolve(), env, limit

    @property
    def tools(self) -> list[Tool]:
        return [
            self._tool(self.read, _Read, "read"),
            self._tool(self.search, _Search, "search"),
            self._tool(self.edit, _Edit, "edit"),
            self._tool(self.write, _Write, "edit"),
            self._tool(self.run, _Run, "execute"),
        ]

    async def read(self, given: _Read) -> str:
        """Read a file from line `offset` on, or list a folder."""
        path, first, room = self._path(given.path), max(given.offset, 1), self._limit() - 100
        if path.is_dir():
            return "\n".join(sorted(entry.name + "/" * entry.is_dir() for entry in path.iterdir()))
        lines: list[bytes] = []
        with self._file(given.path).open("rb") as file:
            for number, line in enumerate(islice(file, first - 1, None), first):
                if b"\0" in line:
                    raise InvalidError(f"{given.path} is not text. Look at it with a command.")
                if lines and (len(lines) == given.limit or len(line) > room):
                    lines.append(f"[The file goes on. Read on with offset={number}.]".encode())
                    break
                lines.append(line)
                room -= len(line)
        return b"".join(lines).decode(errors="replace")

    async def search(self, given: _Search) -> str:
        """Find the lines that match an extended regular expression, in files that git does not ignore. An empty
        pattern lists the files."""
        path = self._path(given.path)
        folder, which = (path, given.glob) if path.is_dir() else (path.parent, self._file(given.path).name)
        if folder.is_relative_to(self._cwd):  # So that the paths found can be read as they are.
            folder, which = self._cwd, str(folder.relative_to(self._cwd) / which)
        grep = ["git", "-c", "core.quotePath=false", "grep", "--no-index", "--exclude-standard", "--no-color", "-IE"]
        code, found = await self._execute(
            [*grep, "-n" if given.pattern else "-l", "-e", given.pattern, "--", which], folder, 60
        )
        if code not in (0, 1):
            raise WorkFailedError(found or "The search took over a minute. Narrow it.")
        return found or "Nothing matches."

    async def edit(self, given: _Edit) -> str:
        """Put `new` in place of the exact text `old`, which must be in the file once, unless `all` is true."""
        self._require_ours(given.path)
        path = self._file(given.path)
        if path.stat().st_size > _LARGEST_EDIT:
            raise InvalidError(f"{given.path} is too large to edit. Change it with a command.")
        data, old, new = path.read_bytes(), given.old.encode(), given.new.encode()
        if 0 < data.count(b"\r\n") == data.count(b"\n"):
            old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
        if old not in data and old.endswith(b"\n") and old.strip():  # A block of lines always ends with a break.
            old, new = (text.removesuffix(b"\n").removesuffix(b"\r") for text in (old, new))
        if not (times := data.count(old)):
            raise InvalidError(f"`old` is not in {given.path}. Read the file, and copy the text exactly.")
        if times > 1 and not given.all:
            raise InvalidError(f"`old` is in {given.path} {times} times. Add lines around it, or set `all`.")
        path.write_bytes(data.replace(old, new))
        return f"Edited {given.path}."

    async def write(self, given: _Write) -> str:
        """Create a file, or replace all that it holds."""
        self._require_ours(given.path)
        path = self._file(given.path) if self._path(given.path).exists() else self._path(given.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(given.content.encode())
        return f"Wrote {given.path}."

    async def run(self, given: _Run) -> str:
        """Run a shell command in the working folder, with no input, for at most `timeout` seconds. What it leaves
        running is ended."""
        shell = shutil.which("bash") or "/bin/sh"
        code, output = await self._execute([shell, "-c", f"exec 2>&1; {given.command}"], self._cwd, given.timeout)
        if code != 0:
            ending = f"Stopped after {given.timeout} s." if code is None else f"Exit code {code}."
            raise WorkFailedError(f"{output}\n{ending}".lstrip())
        return output

    async def _execute(self, argv: Sequence[str], cwd: Path, seconds: float) -> tuple[int | None, str]:
        output = Bounded(self._limit() - 100)

        async def drain(stream: asyncio.StreamReader) -> None:
            while chunk := await stream.read(1 << 16):
                output.add(chunk)

        child = await Child.start(argv, cwd, self._env)
        readers = [asyncio.create_task(drain(stream)) for stream in (child.stdout, child.stderr)]
        try:
            code = await asyncio.wait_for(child.wait(), seconds)
        except TimeoutError:
            code = None
        finally:
            await child.stop()
            await asyncio.wait(readers, timeout=_DRAIN_SECONDS)
            child.transport.close()
        return code, str(output)

    def _path(self, name: str) -> Path:
        return (self._cwd / name).resolve()

    def _require_ours(self, name: str) -> None:
        """Leave to edit is no leave to run commands, which a shell's profile or git's hooks and settings would give."""
        path = self._path(name)
        if not path.is_relative_to(self._cwd) or ".git" in map(str.casefold, path.relative_to(self._cwd).parts):
            raise InvalidError(f"{name} is outside {self._cwd}, or is git's own. Change only the files of that folder.")

    def _file(self, name: str) -> Path:
        if not (path := self._path(name)).is_file():  # A pipe or a device might never end.
            raise InvalidError(f"There is no ordinary file {name}. List its folder, or search for it.")
        return path

    def _tool(self, method: Callable[[Any], Awaitable[str]], takes: type[_Arguments], kind: str) -> Tool:
        schema = msgspec.json.schema_components([takes])[1][takes.__name__]
        del schema["title"]

        async def run(arguments: dict[str, Any]) -> str:
            try:
                return await method(msgspec.convert(arguments, takes))
            except msgspec.ValidationError as error:
                raise InvalidError(f"{error}. This tool takes: {', '.join(schema['properties'])}.") from None

        def harmless(arguments: dict[str, Any]) -> bool:
            inside = self._path(str(arguments.get("path", "."))).is_relative_to(self._cwd)
            glob = str(arguments.get("glob"))
            return kind in ("read", "search") and inside and ".." not in glob and not glob.startswith(("/", ":"))

        return Tool(ToolSpec(method.__name__, " ".join(str(method.__doc__).split()), schema), kind, run, harmless)
