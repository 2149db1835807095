"""Commands on Conversations. Each returns the id of what it made or changed."""

from collections.abc import Callable
from dataclasses import replace

from adapters.children import installed
from domain.archive import PROMPT
from domain.conversations import commands
from domain.conversations.events import Decision
from domain.conversations.history import history, task_prompt
from domain.conversations.state import CONVERSATION, Conversation, turn_file
from domain.log import Events
from domain.setup.scope import Scope
from domain.setup.settings import HARNESS, MODEL
from domain.setup.state import INSTANCE, SETUP
from domain.tasks import commands as task_commands
from domain.tasks.commands import Draft, valid_text
from domain.tasks.fold import TASK
from processes.journal import Work
from processes.requests import Request
from processes.surroundings import Surroundings


class Conversations:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    async def decide(self, request: Request, chat_id: int, rule: Callable[[Conversation], Events]) -> int:
        async def unit(work: Work) -> int:
            return (await work.decide(CONVERSATION, chat_id, rule)).id

        return await request.send(unit)

    async def start(
        self,
        request: Request,
        workspace: str,
        harness: str | None,
        model: str | None,
        title: str | None,
        text: str | None,
    ) -> int:
        if text is not None:
            valid_text("A message", text)
        route = commands.route(await request.journal.setup(), workspace, harness, model, installed)

        async def unit(work: Work) -> int:
            number = await work.number(CONVERSATION)
            return (await work.record(CONVERSATION, number, commands.start(number, workspace, *route, title))).id

        chat_id = await request.send(unit)
        if text is not None:  # Its file needs the number, so this is a request of its own.
            await self.say(replace(request, key=request.key and f"{request.key}\0first"), chat_id, text)
        return chat_id

    async def say(self, request: Request, chat_id: int, text: str) -> int:
        text = valid_text("A message", text)
        async with self._surroundings.lock("conversation words", chat_id):
            chat = await request.journal.load(CONVERSATION, chat_id)
            folder = self._surroundings.archive.of_conversation(chat.workspace, chat.id)
            words = await folder.keep(turn_file(len(chat.turns) + 1, PROMPT), text)
            try:
                return await self.decide(request, chat_id, lambda now: commands.say(now, text, words))
            finally:
                if len((await request.journal.load(CONVERSATION, chat_id)).turns) == len(chat.turns):
                    folder.path(words.name).unlink()

    async def answer(self, request: Request, chat_id: int, decision: Decision, question_id: str | None) -> int:
        async def unit(work: Work) -> int:
            chat = await work.decide(CONVERSATION, chat_id, commands.answer, decision, question_id)
            if decision == "rule" and chat.question:
                await work.decide(SETUP, INSTANCE, commands.save_rule, chat.workspace, chat.question.kind)
            return chat_id

        return await request.send(unit)

    async def to_task(
        self, request: Request, chat_id: int, instruction: str | None, title: str | None, *, draft: bool
    ) -> int:
        chat = await request.journal.load(CONVERSATION, chat_id)
        scope = Scope(await request.journal.setup(), chat.workspace)
        await (await self._surroundings.repository(scope)).require(scope.base_branch)
        told = await history(self._surroundings.archive.of_conversation(chat.workspace, chat.id), chat.turns)
        written = Draft(
            prompt=task_prompt(told, instruction),
            title=title or (None if instruction else chat.title),
            pins={HARNESS.key: chat.harness, MODEL.key: chat.model},
        )

        async def unit(work: Work) -> int:
            number = await work.number(TASK)
            await work.decide(CONVERSATION, chat_id, commands.hand_over, number)
            created = task_commands.create(number, await work.setup(), chat.workspace, written, draft)
            return (await work.record(TASK, number, created)).id

        return await request.send(unit)
