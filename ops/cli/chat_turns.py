"""Following a turn of a Conversation in the terminal, and putting its permission requests into words."""

from typing import Any

from ops.cli import terminal
from ops.cli.follow import Speech, batches
from ops.cli.session import Session

SUMMARY = "id workspace title harness model state startedAt turnCount cost { dollars complete gaps tokens { total } }"
TURN = "number at said reply outcome reason memory transcript"
STANDING = f"{SUMMARY} agentRunning allowed tasks request {{ id kind title details canBeRule }}"
LATEST = f"{STANDING} turns(last: 1) {{ {TURN} }}"

_TYPES = {"id": "Int!", "decision": "PermissionDecision!", "workspace": "String!", "draft": "Boolean!"}


def send(session: Session, mutation: str, fields: str = LATEST, **arguments: Any) -> Any:
    given = {name: value for name, value in arguments.items() if value is not None}
    declared = ", ".join(f"${name}: {_TYPES.get(name, 'String!')}" for name in given)
    passed = ", ".join(f"{name}: ${name}" for name in given)
    return session.client.ask(f"mutation({declared}) {{ {mutation}({passed}) {{ {fields} }} }}", **given)


def load(session: Session, chat_id: int, fields: str = LATEST) -> Any:
    return session.client.ask(f"query($id: Int!) {{ conversation(id: $id) {{ {fields} }} }}", id=chat_id)


def request_lines(request: Any) -> terminal.Styled:
    heading = terminal.paint(f"The agent asks to {_verb(request['kind'])}: {request['title']}", "waiting")
    # A control character is shown, not dropped: the operator must see all of what would run.
    visible = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in request["details"])
    return terminal.lines([heading, *(f"  {line}" for line in visible.splitlines())])


def _verb(kind: str) -> str:
    return kind if kind in ("read", "edit", "delete", "move", "search", "execute", "fetch") else f"use a tool ({kind})"


class Follower:
    """Prints the latest turn. It keeps its place, so it can go on after a request or an interruption.

    With `after`, the id of a request, what came before that request is not printed.
    """

    def __init__(self, session: Session, chat: Any, after: str | None = None, *, quiet: bool = False) -> None:
        self._session, self._id, self._after = session, chat["id"], after
        self._path = f"/conversations/{chat['id']}/updates/{chat['turns'][-1]['transcript']}"
        self._speech, self._offset, self._quiet = Speech(), 0, quiet or session.json

    def follow(self) -> Any:
        """The Conversation, once the turn is over or waits for permission."""
        try:
            for batch in batches(self._session.client, f"{self._path}?follow=1&offset={self._offset}"):
                self._offset = batch["offset"]
                for update in batch["updates"]:
                    self._print(update)
                asked = any(update.get("status") == "asked" for update in batch["updates"])
                if asked and (chat := load(self._session, self._id))["request"]:
                    return chat
        finally:
            self._speech.end_line()
        return load(self._session, self._id)

    def _print(self, update: Any) -> None:
        if self._after:
            self._after = None if update.get("id") == self._after else self._after
        elif self._quiet:
            return
        elif update["kind"] == "notice":
            self._speech.end_line()
            self._speech.write(f"{update['text']}\n", "bad" if update.get("status") == "failed" else "quiet")
        else:
            self._speech.update(update)
