"""Sorting a reply as it streams: thoughts in <think> tags, words for the user, and calls, which are not shown."""

from collections.abc import Callable, Sequence

_OPEN, _CLOSE = "<think>", "</think>"


def without_thoughts(text: str) -> str:
    return text.partition(_CLOSE)[2] if text.lstrip().startswith(_OPEN) else text


class Speech:
    def __init__(self, openers: Sequence[str], say: Callable[[str], None], think: Callable[[str], None]) -> None:
        self._openers, self._say, self._think = openers, say, think
        self._held, self._state, self._spoke = "\n", "start", False

    def hear(self, piece: str) -> None:
        self._held += piece
        if self._state == "start":
            start = self._held.lstrip()
            if start.startswith(_OPEN):
                self._held, self._state = start.removeprefix(_OPEN), "thinking"
            elif not _OPEN.startswith(start):
                self._state = "saying"
        if self._state == "thinking" and self._release([_CLOSE], self._think):
            self._held, self._state = "\n" + self._held.removeprefix(_CLOSE), "saying"
        if self._state == "saying" and self._release(self._openers, self._speak):
            self._state = "calling"

    def finish(self) -> None:
        """What was held back turned out to be no call."""
        if self._state != "thinking":
            self._speak(self._held)

    def _speak(self, text: str) -> None:
        if text := text if self._spoke else text.lstrip():
            self._spoke = True
            self._say(text)

    def _release(self, marks: Sequence[str], to: Callable[[str], None]) -> bool:
        """Pass on what comes before any mark, or before what may grow into one. Whether a mark was reached."""
        held = self._held
        found = [held.index(mark) for mark in marks if mark in held]
        begun = [len(held) - size for mark in marks for size in range(len(mark)) if held.endswith(mark[:size])]
        if end := min(found or begun, default=len(held)):
            to(held[:end])
        self._held = held[end:]
        return bool(found)
