"""Sending Agent Messages, and noting that they arrived."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from domain.errors import RefusedError
from domain.tasks import events as e
from domain.tasks import letters
from domain.tasks.fold import TASK
from domain.tasks.state import Letter, Task
from processes.journal import Work
from processes.requests import Request

_RECEIPT_SECONDS = 1
"""How long a sender waits to learn whether its message went into a running turn."""


async def send(request: Request, sender_id: int, to: int, text: str, reply_to: str | None) -> list[Letter]:
    """To a Task or, if `to` is an Epic, to its open Members."""

    async def unit(work: Work) -> str:
        sender = await work.load(TASK, sender_id)
        recipients = await _recipients(work, sender, to)
        written = letters.write(sender, sender.scope(await work.setup()), recipients, text, reply_to, work.now)
        for letter in written:
            await work.record(TASK, sender_id, [e.LetterSent(letter)])
            if not letter.refusal:
                await work.record(TASK, letter.recipient, [e.LetterReceived(letter)])
        return written[0].id

    letter_id = await request.send(unit)

    def receipts(task: Task) -> list[Letter]:
        return [letter for letter in task.letters if letter.id == letter_id]

    with suppress(TimeoutError):
        async with asyncio.timeout(_RECEIPT_SECONDS):
            await request.journal.until(
                TASK, sender_id, lambda task: all(one.receipt != "queued" for one in receipts(task))
            )
    return receipts(await request.journal.load(TASK, sender_id))


async def mark_delivered(work: Work, delivered: Sequence[Letter]) -> None:
    for letter in delivered:
        if letter.id in {unread.id for unread in (await work.load(TASK, letter.recipient)).unread}:
            for task_id in (letter.recipient, letter.sender):
                await work.record(TASK, task_id, [e.LetterDelivered(letter.id, letter.sender, letter.recipient)])


async def _recipients(work: Work, sender: Task, to: int) -> dict[int, Task | None]:
    addressed = await work.find(TASK, to)
    if not (addressed and addressed.epic and addressed.workspace == sender.workspace):
        return {to: addressed}
    members = [await work.load(TASK, member) for member in addressed.epic.members if member != sender.id]
    if still_open := [member for member in members if not member.finished]:
        return {member.id: member for member in still_open}
    raise RefusedError(f"Epic {to} has no other open Members.")
