"""Agent Messages: what one Task's agent may say to another's."""

from collections.abc import Mapping
from datetime import datetime

from domain.errors import InvalidError, NotFoundError, RefusedError
from domain.setup.scope import Scope
from domain.setup.settings import MESSAGES, SEND_CAP
from domain.tasks.commands import require, valid_text
from domain.tasks.state import Letter, Receipt, State, Task

MAX_CHARACTERS = 4000
MAX_LETTERS = 500
"""Sent and received together, for one Task."""


def require_on(task: Task, scope: Scope) -> None:
    if not scope[MESSAGES]:
        raise RefusedError(f"Agent Messages are off in the Workspace {task.workspace!r}.")


def write(
    sender: Task, scope: Scope, to: Mapping[int, Task | None], text: str, reply_to: str | None, now: datetime
) -> list[Letter]:
    """A letter for each recipient, with its receipt. However many they are, they count once against the cap."""
    require_on(sender, scope)
    require(sender, "written for", State.WORKING)
    if len(valid_text("A message", text)) > MAX_CHARACTERS:
        raise InvalidError(f"A message can have {MAX_CHARACTERS:,} characters, not {len(text):,}. Be brief.")
    if len(sender.letters) >= MAX_LETTERS:
        raise RefusedError(f"Task {sender.id} has had {MAX_LETTERS} messages, and can send no more.")
    own = [letter for letter in sender.letters if letter.sender == sender.id]
    letter_id, attempt = f"{sender.id}.{len({letter.id for letter in own}) + 1}", sender.attempt.number
    thread = _answered(sender, reply_to).thread if reply_to else letter_id
    sent = len({letter.id for letter in own if letter.attempt == attempt and not letter.refusal})
    over = f"This Attempt has sent its {scope[SEND_CAP]} messages." if sent >= scope[SEND_CAP] else None
    letters = []
    for number, recipient in to.items():
        refusal = _refusal(sender, recipient) or over
        receipt: Receipt = "refused" if refusal else "queued" if recipient and recipient.order else "held"
        letters.append(Letter(letter_id, thread, sender.id, attempt, number, text, now, receipt, reply_to, refusal))
    return letters


def _answered(sender: Task, letter_id: str) -> Letter:
    for letter in sender.letters:
        if letter.id == letter_id:
            return letter
    raise NotFoundError(f"There is no message {letter_id[:40]!r} to reply to. read_messages shows yours.")


def _refusal(sender: Task, recipient: Task | None) -> str | None:
    if recipient is None or recipient.deleted or recipient.workspace != sender.workspace:
        return "There is no such Task in this Workspace."
    if recipient.id == sender.id:
        return "That is your own Task."
    if recipient.finished:
        return "That Task is finished."
    if len(recipient.letters) >= MAX_LETTERS:
        return "That Task takes no more messages."
    return None
