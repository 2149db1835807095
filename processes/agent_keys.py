"""The keys that agents call Harmonic's tools with. They are never stored, so none outlives its agent."""

import secrets

from adapters.verifiers import key_digest


class AgentKeys:
    def __init__(self) -> None:
        self._tasks: dict[str, int] = {}

    def issue(self, task_id: int) -> str:
        key = f"hma_{secrets.token_urlsafe(32)}"
        self._tasks[key_digest(key)] = task_id
        return key

    def revoke(self, key: str) -> None:
        self._tasks.pop(key_digest(key), None)

    def task_of(self, key: str) -> int | None:
        return self._tasks.get(key_digest(key))
