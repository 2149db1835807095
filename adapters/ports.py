"""Free TCP ports for agents' and checks' own servers."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager


class Ports:
    def __init__(self) -> None:
        self._lent: set[int] = set()

    @contextmanager
    def lend(self) -> Iterator[int]:
        """A port that nothing listens on, and that no other borrower has."""
        while (port := _unused()) in self._lent:
            pass
        self._lent.add(port)
        try:
            yield port
        finally:
            self._lent.discard(port)


def _unused() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
