"""Staying with a Conversation's agent through one turn."""

import asyncio
import logging
from typing import IO

from adapters.acp.transcript import note
from domain.conversations import events as e
from domain.conversations.history import history, retelling, words_of
from domain.conversations.state import CONVERSATION, Conversation, Turn
from domain.errors import HarmonicError, UnavailableError
from domain.setup.settings import SILENCE_MINUTES
from domain.text import one_line
from processes.conversations.companion import Companion

logger = logging.getLogger(__name__)

INTERRUPT_PATIENCE_SECONDS = 5
"""How long an agent has to end a turn that was interrupted, before it is stopped."""
_TICK_SECONDS = 0.5
_BILLING_SECONDS = 3
_INTERRUPTED = e.TurnEnded("interrupted", "You interrupted this turn.")


class TurnKeeper:
    def __init__(self, companion: Companion, turn: Turn) -> None:
        self._companion, self._turn = companion, turn
        self._clock = asyncio.get_running_loop().time
        self._prompted = self._billed = self._answered = False

    async def attend(self) -> e.TurnEnded:
        """An agent that did not answer its prompt is in no known state, so it is stopped."""
        companion, words = self._companion, words_of(self._companion.folder, self._turn)
        with companion.folder.create(self._turn.transcript) as transcript:
            transcript.write(note("said", words))
            transcript.flush()
            if self._turn.interrupting:
                return _INTERRUPTED
            talking = asyncio.create_task(self._talk(words, transcript))
            try:
                ended = await self._watch(talking)
                chat, _ = await companion.now()
                # Agents answer an interruption in many ways, errors among them.
                return _INTERRUPTED if ended.reason and chat.turns[-1].interrupting else ended
            finally:
                talking.cancel()
                await asyncio.wait([talking])
                await companion.bill(expected=self._prompted and not self._billed)
                if self._answered:
                    companion.rest(self._turn.number)
                else:
                    await companion.stop()

    async def _talk(self, words: str, transcript: IO[bytes]) -> e.TurnEnded:
        companion = self._companion
        try:
            agent, memory = await companion.listen(transcript)
            if memory == "retold":
                chat, _ = await companion.now()
                words = retelling(await history(companion.folder, chat.turns[:-1]), words)
                agent.record(note("notice", "The agent's Session could not be restored, so it was told the history."))
            await companion.record(e.TurnDelivered(agent.session_id, memory))
            self._prompted = True
            reply = await agent.prompt(words)
        except (HarmonicError, OSError) as error:
            self._prompted &= not isinstance(error, UnavailableError)  # A prompt that was turned away used nothing.
            return e.TurnEnded("failed", one_line(str(error)))
        except Exception as error:
            logger.exception("Conversation %d: turn %d failed", companion.id, self._turn.number)
            return e.TurnEnded("failed", f"Harmonic failed ({type(error).__name__}). The service's log has more.")
        self._answered = True
        if reply.stop_reason == "end_turn":
            return e.TurnEnded("finished")
        return e.TurnEnded("failed", f"The agent stopped before it had finished ({reply.stop_reason}).")

    async def _watch(self, talking: asyncio.Task[e.TurnEnded]) -> e.TurnEnded:
        companion, billed_at = self._companion, self._clock()
        chat, _ = await companion.now()
        while not chat.turns[-1].interrupting:
            await self._news(talking, chat)
            if talking.done():
                return talking.result()
            chat, scope = await companion.now()
            if not (self._prompted and companion.agent):
                continue
            if companion.agent.silent_seconds > 60 * scope[SILENCE_MINUTES]:
                return e.TurnEnded("failed", f"The agent was silent for {scope[SILENCE_MINUTES]:g} minutes.")
            if self._clock() - billed_at > _BILLING_SECONDS:
                self._billed, billed_at = await companion.bill() or self._billed, self._clock()
        if self._prompted and companion.agent:
            companion.agent.interrupt()
            await asyncio.wait([talking], timeout=INTERRUPT_PATIENCE_SECONDS)
        return talking.result() if talking.done() else _INTERRUPTED

    async def _news(self, talking: asyncio.Task[e.TurnEnded], seen: Conversation) -> None:
        news = asyncio.create_task(self._companion.journal.until(CONVERSATION, seen.id, lambda chat: chat != seen))
        try:
            await asyncio.wait([talking, news], timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            news.cancel()
