"""Keeping a tool's output within bounds."""


class Bounded:
    """Holds the start and the end of a stream of any length, and says how much lay between."""

    def __init__(self, limit: int) -> None:
        self._half, self._head, self._tail, self._seen = limit // 2, b"", b"", 0

    def add(self, data: bytes) -> "Bounded":
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._half :]
        self._seen += len(data)
        return self

    def __str__(self) -> str:
        missing = self._seen - len(self._head) - len(self._tail)
        gap = f"\n[{missing} bytes are left out here. Ask for less at a time.]\n" if missing else ""
        return (self._head + gap.encode() + self._tail).decode(errors="replace")
