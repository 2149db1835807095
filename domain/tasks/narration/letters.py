"""Rows for Agent Messages."""

from domain.log import Event
from domain.tasks import events as e
from domain.tasks.narration.row import Row
from domain.tasks.state import Task


def of_message(event: Event, task: Task) -> Row | None:
    match event:
        case e.LetterSent(letter=letter) if letter.refusal:
            return Row(
                "MESSAGE", f"Message {letter.id} to #{letter.recipient} was refused. {letter.refusal}", "waiting"
            )
        case e.LetterSent(letter=letter):
            return Row("MESSAGE", f"Message {letter.id} to #{letter.recipient} ({letter.receipt}): {letter.text}")
        case e.LetterReceived(letter=letter):
            answering = f", in reply to {letter.reply_to}" if letter.reply_to else ""
            return Row("MESSAGE", f"Message {letter.id} from #{letter.sender}{answering}: {letter.text}")
        case e.LetterDelivered():
            return Row("MESSAGE", f"Message {event.id} was delivered to #{event.recipient}")
    return None
