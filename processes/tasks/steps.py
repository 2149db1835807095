"""How each step is performed."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from adapters.acp.agent import QuotaError, Reply
from adapters.checks import run_command
from adapters.children import MARK
from adapters.git.repository import Repository
from domain.archive import OUTPUT
from domain.log import Event
from domain.prompts import compose
from domain.setup.checks import Critic
from domain.setup.settings import Pair
from domain.tasks import events as e
from domain.tasks import guardrails, starting
from domain.tasks.attempts import after_a_break
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from domain.tasks.steps import (
    Deliver,
    Furnish,
    Inspect,
    Judge,
    MergeIn,
    Order,
    Prepare,
    Reconcile,
    Turn,
    Undo,
    Verify,
    Vouch,
)
from domain.text import one_line
from processes.forges.origin import fetch_base
from processes.tasks import critics, team_critic
from processes.tasks.desk import Desk
from processes.tasks.epics import Branches
from processes.tasks.in_checkout import InCheckout
from processes.tasks.in_worktree import InWorktree
from processes.tasks.live_agent import LiveAgent
from processes.tasks.turn import Attendant
from processes.trackers.lookups import vouch

Place = InWorktree | InCheckout
Facts = AsyncIterator[Event]


class Steps:
    """Lives as long as one job, and holds its agent from one turn to the next."""

    def __init__(self, desk: Desk, port: int) -> None:
        self.desk, self._port = desk, port
        self._live: LiveAgent | None = None

    @property
    def agent_running(self) -> bool:
        return self._live is not None

    async def close(self) -> None:
        live, self._live = self._live, None
        if live:
            await live.close()

    async def perform(self, task: Task, order: Order) -> Facts:
        """Yields what happens. The last fact is the step's outcome."""
        if order.repeated or not isinstance(order.step, Turn):
            await self.close()
        surroundings, scope = self.desk.surroundings, task.scope(await self.desk.journal.setup())
        repository = await surroundings.repository(scope, **{MARK: self.desk.mark})
        place: Place = InCheckout(repository, task)
        if task.attempt.plan.isolation == "worktree":
            place = InWorktree(repository, surroundings.pools.of(task.workspace), task, scope)
        if order.repeated:
            await place.recover(order.step)
        try:
            async for fact in self._facts(task, order, place):
                yield fact
        except QuotaError as error:
            yield guardrails.quota_met(task, order, error.reset_at, datetime.now(UTC))

    async def _facts(self, task: Task, order: Order, place: Place) -> Facts:
        match order.step:
            case Vouch():
                for fact in await vouch(self.desk.surroundings, task, await self.desk.journal.setup()):
                    yield fact
                return
            case Prepare():
                await self._update_base(task, place.repository)
                facts = place.prepare()
            case Reconcile():
                facts = place.reconcile()
            case Turn():
                facts = self._turn(task, order, place)
            case Deliver():
                facts = place.deliver()
            case _:
                yield await self._outcome(task, order, place)
                return
        async for fact in facts:
            yield fact

    async def _update_base(self, task: Task, repository: Repository) -> None:
        journal, surroundings, base = self.desk.journal, self.desk.surroundings, task.attempt.plan.base
        epic = (await journal.load(TASK, task.member_of)).epic if task.member_of else None
        if task.member_of and epic and epic.branch == base:
            await Branches(journal, surroundings).refresh(repository, task.member_of)
        elif task.attempt.plan.isolation == "worktree":
            await fetch_base(journal, surroundings, repository, task.scope(await journal.setup()), base)

    async def _outcome(self, task: Task, order: Order, place: Place) -> Event:
        """For the steps that have nothing to report but how they ended."""
        match order.step, place:
            case Inspect(), _:
                return await place.inspect()
            case Verify(index), _:
                return await self._verify(task, order, index, place)
            case Judge() as judge, _:
                return await critics.judge(self.desk, place.repository, order, judge, self._env(place.repository))
            case MergeIn(commit), InWorktree():
                return await place.merge_in(commit)
            case Undo(commit), InWorktree():
                return await place.undo(commit)
            case Furnish(), InWorktree():
                return await place.set_up(self._env(place.repository), self.desk.folder, order.file(OUTPUT))
        raise ValueError(f"{order.step} cannot be performed in {place}")

    async def _turn(self, task: Task, order: Order, place: Place) -> Facts:
        desk, plan = self.desk, task.attempt.plan
        if stop := await desk.over_budget(order.step):
            yield stop
            return
        new_session = False
        if (live := self._live) is None:
            live = LiveAgent(desk, Pair(plan.harness, plan.model), order)
            await live.launch(place.path, self._env(place.repository) | place.env)
            self._live = live
            new_session = not await live.open_session(starting.session_to_restore(task))
            await desk.record(e.SessionOpened(one_line(live.agent.session_id), restored=not new_session))
        task, scope = await desk.now()
        prompt = compose.for_turn(task, scope, order, new_session=new_session, failure_output=self._failure(task))
        live.begin(order, prompt)
        if task.undelivered:
            await desk.record(*(e.MessageDelivered(message.number, mid_turn=False) for message in task.undelivered))
        await desk.delivered(task.unread)
        ending = await Attendant(desk, live).attend(prompt)
        if not isinstance(ending, Reply):
            yield ending
            return
        await live.bill(turn_over=True)
        yield e.TurnEnded(ending.stop_reason, one_line((await desk.redacted(ending.last_words))[-400:]))
        yield await desk.over_budget(Inspect()) or await place.inspect()

    async def _verify(self, task: Task, order: Order, index: int, place: Place) -> Event:
        check, env = task.attempt.plan.checks[index], self._env(place.repository)
        if isinstance(check, Critic) and (stop := await self.desk.over_budget(after_a_break(task, order.step))):
            await place.undo_checks()
            return stop
        leave_as_it_is = False
        try:
            if isinstance(check, Critic) and check.team:
                return await team_critic.review(self.desk, place.repository, order, check)
            if isinstance(check, Critic):
                return await critics.review(self.desk, place.repository, order, check, env)
            result = await run_command(check, place.path, env, self.desk.folder, order.file(OUTPUT))
            # The next command may need what this one built, unless the Task is about to leave the checks.
            now, _ = await self.desk.now()
            leave_as_it_is = result.passed and not (now.pausing or now.undelivered)
            return e.CheckEnded(result)
        finally:
            if not leave_as_it_is:
                await place.undo_checks()

    def _env(self, repository: Repository) -> dict[str, str]:
        return {MARK: self.desk.mark, "PORT": str(self._port), **repository.identity}

    def _failure(self, task: Task) -> str:
        failure = task.attempts[-2].failure if len(task.attempts) > 1 else None
        preview = failure and failure.output and self.desk.folder.preview(failure.output, compose.FEEDBACK_CHARACTERS)
        return preview.text if preview else ""
