"""Reading a Conversation back from its Archive, and telling it to an agent that was not there."""

from collections.abc import Sequence

from domain.archive import PREVIEW_CHARACTERS, Folder
from domain.conversations.state import Turn

HISTORY_CHARACTERS = 100_000

_LEFT_OUT = "[The start of the conversation is left out, for length.]\n\n"
_USUAL_TASK = "Carry out the work that was agreed on in the conversation below, and commit it."


def words_of(folder: Folder, turn: Turn) -> str:
    preview = folder.preview(turn.words)
    return preview.text if preview else ""


async def reply_of(folder: Folder, turn: Turn) -> str:
    """What the agent said to the operator, without its thoughts and tool calls. Of a very long reply, the end."""
    reply, parted = "", False
    async for updates, _ in folder.updates(turn.transcript, 0, lambda: False):
        for update in updates:
            if update.kind == "message":
                reply += "\n\n" * parted + update.text
            parted = update.kind == "tool" or (parted and update.kind != "message")
        reply = reply[-PREVIEW_CHARACTERS:]
    return reply.strip()


async def history(folder: Folder, turns: Sequence[Turn]) -> str:
    """The latest turns matter most, so it is the start that gives way."""
    told = ""
    for turn in reversed(turns):
        reply = await reply_of(folder, turn)
        cut_short = "" if turn.outcome == "finished" else "[This turn was cut short.]\n"
        told = f"<operator>\n{words_of(folder, turn)}\n</operator>\n<agent>\n{reply}\n{cut_short}</agent>\n{told}"
        if len(told) > HISTORY_CHARACTERS:
            return _LEFT_OUT + told[-HISTORY_CHARACTERS:]
    return told


def retelling(told: str, words: str) -> str:
    return (
        "You are taking over a conversation in this directory. This is what was said so far, without the tool calls. "
        f"Do not act on it again.\n\n{told}\nThe operator now says:\n\n{words}"
    )


def task_prompt(told: str, instruction: str | None) -> str:
    return (
        f"{instruction or _USUAL_TASK}\n\nThis conversation led to the Task. It took place in the operator's own "
        f"checkout, so changes that it made and did not commit may not be in yours.\n\n{told}"
    )
