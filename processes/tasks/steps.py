"""How each step is performed."""

from collections.abc import AsyncIterator

from adapters.acp.agent import Agent
from adapters.checks import run_command
from adapters.children import MARK
from domain.archive import OUTPUT, PROMPT, TRANSCRIPT
from domain.log import Event, Origin
from domain.prompts import compose as prompts
from domain.setup.scope import Scope
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from domain.tasks.steps import Deliver, Order, Prepare, Reconcile, Turn, Verify
from domain.text import one_line
from processes.journal import Journal
from processes.surroundings import Surroundings
from processes.tasks.in_checkout import InCheckout
from processes.tasks.in_worktree import InWorktree

Place = InWorktree | InCheckout


class Steps:
    """Lives as long as one job, and holds its agent from one turn to the next."""

    def __init__(self, journal: Journal, surroundings: Surroundings, task: Task) -> None:
        self._journal, self._surroundings, self._task_id = journal, surroundings, task.id
        self.mark = surroundings.mark(TASK.stream(task.id))
        self.folder = surroundings.archive.of(task.workspace, task.id)
        self._agent: Agent | None = None

    @property
    def agent_running(self) -> bool:
        return self._agent is not None

    async def close(self) -> None:
        agent, self._agent = self._agent, None
        if agent:
            await agent.close()

    async def perform(self, task: Task, order: Order) -> AsyncIterator[Event]:
        if order.repeated or not isinstance(order.step, Turn):
            await self.close()
        scope = task.scope(await self._journal.setup())
        repository = await self._surroundings.repository(scope, **{MARK: self.mark})
        env = {MARK: self.mark, **repository.identity}
        place: Place = InCheckout(repository, task)
        if task.attempt.plan.isolation == "worktree":
            place = InWorktree(repository, self._surroundings.pools.of(task.workspace), task, scope)
        if order.repeated:
            await place.recover(order.step)
        match order.step:
            case Prepare():
                facts = place.prepare()
            case Reconcile():
                facts = place.reconcile()
            case Turn():
                facts = self._turn(task, order, scope, place, env)
            case Verify(index):
                facts = self._verify(task, order, index, place, env)
            case Deliver():
                facts = place.deliver()
        async for fact in facts:
            yield fact

    async def _turn(
        self, task: Task, order: Order, scope: Scope, place: Place, env: dict[str, str]
    ) -> AsyncIterator[Event]:
        plan, agent = task.attempt.plan, self._agent
        prompt = prompts.compose(task, order, new_session=agent is None, failure_output=self._failure_output(task))
        self.folder.write(order.file(PROMPT), prompt)
        if agent:
            agent.record_to(self.folder.create(order.file(TRANSCRIPT)))
        else:
            harness, path = scope.harness(plan.harness), place.path
            transcript = self.folder.create(order.file(TRANSCRIPT))
            agent = self._agent = await Agent.launch(harness, path, env, transcript, self._permit)
            await agent.open_session(plan.model)
            yield e.SessionOpened(agent.session_id)
        reply = await agent.prompt(prompt)
        yield e.TurnEnded(reply.stop_reason, one_line(reply.last_words[-400:]))
        yield await place.inspect()

    async def _verify(
        self, task: Task, order: Order, index: int, place: Place, env: dict[str, str]
    ) -> AsyncIterator[Event]:
        check = task.attempt.plan.checks[index]
        try:
            result = await run_command(check, place.path, env, self.folder, order.file(OUTPUT))
        except BaseException:
            await place.undo_checks()
            raise
        if not result.passed:
            await place.undo_checks()
        yield e.CheckEnded(result)

    async def _permit(self, kind: str) -> bool:
        await self._journal.record(Origin("harmonic"), TASK, self._task_id, [e.PermissionAnswered(kind, True)])
        return True

    def _failure_output(self, task: Task) -> str:
        failure = task.attempts[-2].failure if len(task.attempts) > 1 else None
        preview = failure and failure.output and self.folder.preview(failure.output, prompts.FEEDBACK_CHARACTERS)
        return preview.text if preview else ""
