"""Following a Task: its timeline, with what the agent and the checks print in between."""

import codecs
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from domain.errors import UnavailableError
from domain.text import one_line
from ops.cli import terminal
from ops.cli.session import Session
from ops.client import Client, ServiceError

ROW = "position at actor type attempt state tag text tone file"
AT_REST = ("DRAFT", "DONE", "CANCELLED", "ESCALATED", "REVIEW", "PAUSED", "PROPOSED")

_MARGIN = " " * 10 + "│ "


def clock(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%H:%M:%S")


def row_line(row: Any) -> terminal.Styled:
    return terminal.Styled(f"{terminal.paint(clock(row['at']), 'quiet')}  {terminal.paint(row['text'], row['tone'])}")


def live_rows(session: Session, task_id: int) -> Iterator[tuple[Client, Any]]:
    """The timeline from its start until the Task comes to rest, across restarts of the service."""
    query = f"subscription($id: Int!, $after: Position) {{ timeline(taskId: $id, after: $after) {{ {ROW} }} }}"
    client, after, known = session.client, 0, session.client.ask("{ position }")
    while True:
        with suppress(UnavailableError):
            for row in client.subscribe(query, id=task_id, after=after):
                yield client, row
                after = row["position"]
                if row["state"] in AT_REST and (after > known or _is_last(client, task_id, after)):
                    return
        client = session.reconnect()


def _is_last(client: Client, task_id: int, position: int) -> bool:
    query = "query($id: Int!, $at: String) { task(id: $id) { timeline(first: 1, after: $at) { nodes { type } } } }"
    task = client.ask(query, id=task_id, at=str(position))
    return not (task and task["timeline"]["nodes"])


class Printer:
    """Prints timeline rows, and under each step what it produced."""

    def __init__(self, task_id: int, *, follow: bool = True) -> None:
        self._task_id = task_id
        self._query = "?follow=1" if follow else ""
        self._speech = Speech(_MARGIN)

    def row(self, client: Client, row: Any) -> None:
        print(row_line(row), flush=True)
        if row["file"] and row["type"] == "attempt.step_ordered":
            read = self._transcript if row["file"].endswith(".jsonl") else self._output
            with suppress(UnavailableError, ServiceError):  # The timeline says what became of the step.
                read(client, quote(row["file"]))
        elif row["file"] and row["type"] == "merge.checked" and row["tone"] == "bad":
            self._output(client, quote(row["file"]))
        self._speech.end_line()

    def _output(self, client: Client, name: str) -> None:
        decode: Callable[[bytes], str] = codecs.getincrementaldecoder("utf-8")("replace").decode
        with client.open(f"/tasks/{self._task_id}/files/{name}{self._query}") as response:
            while chunk := response.read1():
                self._speech.write(decode(chunk), "quiet")

    def _transcript(self, client: Client, name: str) -> None:
        for batch in batches(client, f"/tasks/{self._task_id}/updates/{name}{self._query}"):
            for update in batch["updates"]:
                self._speech.update(update)


def batches(client: Client, path: str) -> Iterator[Any]:
    """A transcript's Updates, as they come. Each batch has the offset to go on from."""
    with client.open(path) as response:
        yield from (json.loads(line) for line in response if line.endswith(b"\n"))


class Speech:
    """Prints what an agent says and does, behind a margin."""

    def __init__(self, margin: str = "") -> None:
        self._margin, self._at_margin = margin, True
        self._titles: dict[str, str] = {}
        self._speaking = ""

    def update(self, update: Any) -> None:
        kind = update["kind"]
        if kind in ("message", "thought", "plan"):
            if kind != self._speaking or kind == "plan":
                self.end_line()
            self._speaking = kind
            self.write(update.get("text", ""), "plain" if kind == "message" else "quiet")
        elif kind == "tool":
            title, known = update.get("title"), self._titles.get(update["id"])
            if failed := update.get("status") == "failed":
                title = f"{title or known} failed"
            if title and title != known:
                self._titles[update["id"]] = title
                self.end_line()
                self.write(f"› {one_line(title, 160)}\n", "bad" if failed else "busy")

    def write(self, text: str, tone: str) -> None:
        for line in terminal.safe(text).splitlines(keepends=True):
            margin = terminal.paint(self._margin, "quiet") if self._at_margin else ""
            self._at_margin = line.endswith("\n")
            sys.stdout.write(margin + terminal.paint(line.removesuffix("\n"), tone) + "\n" * self._at_margin)
        sys.stdout.flush()

    def end_line(self) -> None:
        if not self._at_margin:
            self.write("\n", "plain")
