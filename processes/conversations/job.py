"""The job that owns a Conversation's agent, from a message until the agent has been idle for a while."""

import asyncio
from contextlib import suppress

from adapters.acp.transcript import note
from adapters.children import sweep
from adapters.store.jobs import Job
from domain.conversations import commands
from domain.conversations import events as e
from domain.conversations.settings import IDLE_MINUTES
from domain.conversations.state import CONVERSATION, Conversation, Turn, turn_file
from domain.log import Events
from processes.conversations.companion import BETWEEN_TURNS, ORIGIN, Companion
from processes.conversations.turn import TurnKeeper
from processes.journal import Journal
from processes.surroundings import Surroundings

_RESTARTED = e.TurnEnded("interrupted", "The service restarted during this turn. Send a message to go on.")


class ConversationJob:
    def __init__(self, journal: Journal, surroundings: Surroundings) -> None:
        self._journal, self._surroundings = journal, surroundings
        self.job = Job("conversation", self.run, queue="agents")
        journal.on(e.AgentCalled, self.job, lambda chat_id, _: {"chat_id": chat_id})

    async def run(self, chat_id: int, tries: int) -> None:
        surroundings = self._surroundings
        async with surroundings.lock("conversation", chat_id):
            chat = await self._journal.load(CONVERSATION, chat_id)
            mark = surroundings.mark(CONVERSATION.stream(chat_id))
            folder = surroundings.archive.of_conversation(chat.workspace, chat_id)
            companion = Companion(self._journal, chat, folder, mark)
            if tries:
                await sweep(mark)
            try:
                while chat.attended:
                    chat = await (self._take(companion, turn) if (turn := chat.open_turn) else self._idle(companion))
            finally:
                await companion.stop()

    async def _take(self, companion: Companion, turn: Turn) -> Conversation:
        # A message that reached an agent is never sent again: what it set off may not be safe to repeat.
        ended = _RESTARTED if turn.memory else await TurnKeeper(companion, turn).attend()
        if ended.reason:
            with companion.folder.create(turn.transcript, append=True) as transcript:
                transcript.write(b"\n" + note("notice", ended.reason, ended.outcome))  # A crash may have cut a line.
        return await companion.record(*await _sealed(companion, turn_file(turn.number, "")), ended)

    async def _idle(self, companion: Companion) -> Conversation:
        chat, scope = await companion.now()
        if companion.agent:
            with suppress(TimeoutError):
                async with asyncio.timeout(60 * scope[IDLE_MINUTES]):
                    chat = await self._journal.until(CONVERSATION, chat.id, lambda now: now.open_turn or now.ended)
        if chat.open_turn:
            return chat
        await companion.stop()
        await companion.record(*await _sealed(companion, BETWEEN_TURNS))
        return await self._journal.run(ORIGIN, lambda work: work.decide(CONVERSATION, chat.id, commands.release))


async def _sealed(companion: Companion, under: str) -> Events:
    chat, _ = await companion.now()
    files = await companion.folder.seal(chat.files, under)
    return [e.FilesArchived(files)] if files else []
