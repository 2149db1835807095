"""The agent of a Conversation: its process, its Session, its permissions and its bill."""

import asyncio
from pathlib import Path
from secrets import token_hex
from typing import IO

from adapters.acp.agent import Agent
from adapters.acp.tool_use import ToolUse
from adapters.acp.transcript import note
from adapters.archive import Folder
from adapters.children import MARK
from adapters.prices import known_price
from domain.conversations import commands
from domain.conversations import events as e
from domain.conversations.settings import RULES
from domain.conversations.state import CONVERSATION, Conversation, turn_file
from domain.costs import Spend
from domain.log import Event, Origin
from domain.setup.scope import Scope
from domain.text import one_line
from processes.journal import Journal

ORIGIN = Origin("harmonic")
BETWEEN_TURNS = "between-turns/"


class Companion:
    """It outlasts any one process: after `stop`, `listen` starts another."""

    def __init__(self, journal: Journal, chat: Conversation, folder: Folder, mark: str) -> None:
        self.journal, self.folder, self.id = journal, folder, chat.id
        self._workspace, self._harness, self._mark = chat.workspace, chat.harness, mark
        self._one_question = asyncio.Lock()
        self._between_turns: Path | None = None
        self.agent: Agent | None = None

    async def now(self) -> tuple[Conversation, Scope]:
        return await self.journal.load(CONVERSATION, self.id), Scope(await self.journal.setup(), self._workspace)

    async def record(self, *events: Event) -> Conversation:
        return await self.journal.record(ORIGIN, CONVERSATION, self.id, events)

    async def listen(self, transcript: IO[bytes]) -> tuple[Agent, e.Memory]:
        """An agent that is ready for a prompt, and what it knows of the earlier turns."""
        if self.agent and self.agent.running:
            self._record_to(self.agent, transcript)
            return self.agent, "kept"
        await self.stop()
        chat, scope = await self.now()
        cwd, env = Path(scope.workspace.path), {MARK: self._mark}
        agent = self.agent = await Agent.launch(scope.harness(chat.harness), cwd, env, transcript, self)
        restored = await agent.open_session(chat.model, resume=chat.session, unattended=False)
        return agent, "restored" if restored else "retold" if len(chat.turns) > 1 else "new"

    def rest(self, after_turn: int) -> None:
        """An agent may go on writing after its turn, and that turn's transcript is about to be sealed."""
        if self.agent:
            name = f"{BETWEEN_TURNS}{after_turn:03}.jsonl"
            self._record_to(self.agent, self.folder.create(name))
            self._between_turns = self.folder.path(name)

    async def stop(self) -> None:
        if agent := self.agent:
            await agent.close()
            self._drop_empty_file()
            await self.bill()
            self.agent = None

    async def bill(self, *, expected: bool = False) -> bool:
        """Record the tokens used since last time, or the gap if some were `expected`. Says whether there were any."""
        if not self.agent:
            return False
        used = self.agent.take_usage_by_model()
        spends = [Spend(self._harness, model, tokens, await known_price(model)) for model, tokens in used.items()]
        if expected and not spends:
            spends = [Spend(self._harness, self.agent.model, None)]
        if spends:
            await self.record(*(e.TokensUsed(self._workspace, spend) for spend in spends))
        return bool(used)

    async def allows(self, use: ToolUse) -> bool:
        async with self._one_question:
            chat, scope = await self.now()
            if decision := commands.standing_decision(chat, use.kind, scope[RULES]):
                await self.record(e.PermissionAnswered(None, use.kind, decision))
                return decision != "deny"
            question_id, title = token_hex(4), one_line(use.title) or use.kind
            name = turn_file(len(chat.turns), f"request-{question_id}.txt")
            details = await self.folder.keep(name, f"{title}\n{await asyncio.to_thread(use.details)}")
            asked = e.PermissionAsked(question_id, use.kind, details)
            chat = await self.journal.run(ORIGIN, lambda work: work.decide(CONVERSATION, self.id, commands.ask, asked))
            if self.agent and chat.pending:
                self.agent.record(note("permission", title, "asked", question_id))
            question = (await self.journal.until(CONVERSATION, self.id, lambda now: not now.pending)).question
            if self.agent and not question:  # The agent must not take a withdrawn request for a denial, and go on.
                self.agent.interrupt()
            return question is not None and question.id == question_id and question.decision != "deny"

    def _record_to(self, agent: Agent, file: IO[bytes]) -> None:
        agent.record_to(file)
        self._drop_empty_file()

    def _drop_empty_file(self) -> None:
        path, self._between_turns = self._between_turns, None
        if path and not path.stat().st_size:
            path.unlink()
