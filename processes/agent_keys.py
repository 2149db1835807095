"""The keys that agents call Harmonic's tools with. They are never stored, so none outlives its agent."""

import secrets
from hashlib import sha256


class AgentKeys:
    def __init__(self) -> None:
        self._tasks: dict[bytes, int] = {}

    def issue(self, task_id: int) -> str:
        key = f"hma_{secrets.token_urlsafe(32)}"
        self._tasks[_digest(key)] = task_id
        return key

    def revoke(self, key: str) -> None:
        self._tasks.pop(_digest(key), None)

    def task_of(self, key: str) -> int | None:
        return self._tasks.get(_digest(key))


def _digest(key: str) -> bytes:
    return sha256(key.encode(errors="replace")).digest()
