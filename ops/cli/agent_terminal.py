"""The agent's user at a terminal. The model's words go to stdout, and all else to stderr."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from adapters.agent.user import title
from domain.agent.messages import Call
from domain.text import one_line
from ops.cli.terminal import paint


class TerminalUser:
    def __init__(self, *, quiet: bool = False) -> None:
        self.fill = (0, 0)
        self._quiet = quiet
        self._open_line: tuple[TextIO, str] | None = None
        self._always: set[str] = set()
        self._answer: asyncio.Future[str] | None = None
        self._listening = False

    def say(self, text: str) -> None:
        if not self._quiet:
            self._write(sys.stdout, text, "plain")

    def think(self, text: str) -> None:
        self._write(sys.stderr, text, "quiet")

    def notice(self, text: str, tone: str = "quiet") -> None:
        self.end_line()
        print(paint(text, tone), file=sys.stderr, flush=True)

    def calling(self, call: Call, kind: str) -> None:
        self.notice(f"• {one_line(title(call), 160)}", "busy")

    def called(self, call: Call, result: str, failed: bool) -> None:
        if failed:
            self.notice(f"  {one_line(result[-300:], 300)}", "bad")

    def filled(self, used: int, size: int) -> None:
        self.fill = used, size

    async def permits(self, call: Call, kind: str) -> bool:
        if call.name in self._always:
            return True
        if not self._listening:
            self.notice("  There is no terminal to ask on. --yes allows edits and commands.", "waiting")
            return False
        for name, value in call.arguments.items():  # In full: what is allowed must have been shown.
            self.notice(f"  {name}: " + str(value).rstrip("\n").replace("\n", "\n    "), "plain")
        answer = (await self._ask(f"Allow? [y]es, [n]o, [a]lways for {call.name}: ")).lower()
        if answer in ("a", "always"):
            self._always.add(call.name)
        return answer in ("y", "yes", "a", "always")

    async def pick(self, server: str, models: Sequence[str]) -> str | None:
        if not self._listening:
            return None
        numbered = {str(number): model for number, model in enumerate(models, 1)}
        self.notice("\n".join([f"{server} has:", *(f"  {n}. {model}" for n, model in numbered.items())]), "plain")
        answer = await self._ask("Which one? ")
        return answer if answer in models else numbered.get(answer)

    @contextmanager
    def listening(self, steer: Callable[[str], bool] = lambda _: False) -> Iterator[None]:
        """A line typed meanwhile answers the open question, if there is one, and otherwise steers."""
        loop = asyncio.get_running_loop()

        def typed() -> None:
            line = os.read(sys.stdin.fileno(), 1 << 16).decode(errors="replace").strip()
            if self._answer and not self._answer.done():
                self._answer.set_result(line)
            elif line and steer(line):
                self.notice("It will read that after this step.")

        self._listening = sys.stdin.isatty() and not _in_background()
        if self._listening:
            loop.add_reader(sys.stdin, typed)
        try:
            yield
        finally:
            if self._listening:
                loop.remove_reader(sys.stdin)
            self._listening = False
            self.end_line()

    def end_line(self) -> None:
        if self._open_line:
            print(file=self._open_line[0], flush=True)
        self._open_line = None

    async def _ask(self, question: str) -> str:
        print(paint(question, "waiting"), end="", file=sys.stderr, flush=True)
        self._answer = asyncio.get_running_loop().create_future()
        return await self._answer

    def _write(self, stream: TextIO, text: str, tone: str) -> None:
        if self._open_line != (stream, tone):
            self.end_line()
        print(paint(text, tone), end="", file=stream, flush=True)
        self._open_line = None if text.endswith("\n") else (stream, tone)


def _in_background() -> bool:
    """A job started with `&` is stopped if it reads its terminal."""
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) != os.getpgrp()
    except OSError:
        return False  # The terminal is not the one that controls us, so it has no say.
