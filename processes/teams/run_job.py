"""The job that plays one run: its agents are coroutines, and its events are appended in batches."""

import asyncio
import logging
from datetime import UTC, datetime

from psycopg import OperationalError

from adapters.store.jobs import Job
from domain.audit.seal import Signer
from domain.errors import HarmonicError, UnavailableError
from domain.log import Event, Events, Origin
from domain.setup.scope import Scope
from domain.tasks import commands as task_commands
from domain.tasks.commands import Draft
from domain.tasks.fold import TASK
from domain.teams import running, team, texts
from domain.teams.run import RUN, GateAnswered, GateReached, Receipt, Run, RunStarted, Status, evolve
from domain.teams.team import TEAM
from processes.journal import Journal, Work
from processes.teams.performers import Performers

logger = logging.getLogger(__name__)

ORIGIN = Origin("teams")
MAX_TASKS = 50


class RunJob:
    def __init__(self, journal: Journal, performers: Performers, signer: Signer) -> None:
        self._journal, self._performers, self._signer = journal, performers, signer
        self.job = Job("team-run", self.run, queue="agents")
        journal.on(RunStarted, self.job, lambda run_id, _: {"run_id": run_id})

    async def run(self, run_id: int, tries: int) -> None:
        journal = self._journal
        play = _Play(journal, self._performers, await journal.load(RUN, run_id), Scope(await journal.setup()))
        playing = asyncio.create_task(play.all())
        cancelled = asyncio.create_task(journal.until(RUN, run_id, lambda run: run.outcome))
        try:
            await asyncio.wait([playing, cancelled], return_when=asyncio.FIRST_COMPLETED)
        finally:
            cancelled.cancel()
            playing.cancel()
            await asyncio.wait([playing])
        if playing.cancelled():
            return
        if isinstance(error := playing.exception(), ExceptionGroup) and error.subgroup(OperationalError):
            raise error  # The database was away. The job runs again, from what the log holds.
        if error:
            logger.error("Team run %d failed", run_id, exc_info=error)
        broke = f"Harmonic failed ({type(error).__name__}). The service's log has more." if error else None
        await journal.run(ORIGIN, lambda work: self._end(work, run_id, play, broke))

    async def _end(self, work: Work, run_id: int, play: "_Play", broke: str | None) -> None:
        run = await (work.load(RUN, run_id) if broke else play.write(work))
        if run.outcome:
            return
        outcome: Status
        outcome, reason = ("failed", broke) if broke else running.verdict(run)
        tasks: list[int] = []
        if outcome == "completed":
            try:
                tasks = await _write_tasks(work, run)
            except HarmonicError as error:
                outcome, reason = "failed", f"Its Task could not be written. {error}"
        if outcome == "completed" and run.banked:
            await work.decide(TEAM, run.definition.name, team.fold, run.definition, run.id, run.banked, self._signer)
        await work.decide(RUN, run.id, running.end, outcome, reason, self._signer, tasks)


async def _write_tasks(work: Work, run: Run) -> list[int]:
    if (wanted := run.definition.tasks) is None:
        return []
    prompts, setup = running.task_prompts(run, wanted.prompt), await work.setup()
    drafts = [Draft(prompt=prompt, pins={}) for prompt in prompts[:MAX_TASKS]]
    for draft in drafts:  # All are judged before any is written.
        task_commands.create(0, setup, wanted.workspace, draft, wanted.draft)
    numbers = [await work.number(TASK) for _ in drafts]
    for number, draft in zip(numbers, drafts, strict=True):
        await work.record(TASK, number, task_commands.create(number, setup, wanted.workspace, draft, wanted.draft))
    return numbers


class _Play:
    """`run` is a little ahead of the log. A model, a command or a person starts only once the log has caught up."""

    def __init__(self, journal: Journal, performers: Performers, run: Run, scope: Scope) -> None:
        self._journal, self._performers, self._run, self._scope = journal, performers, run, scope
        self._unwritten: list[Event] = []
        self._written_chain = run.chain
        self._settled = {name: asyncio.Event() for name in run.definition.agents}

    async def all(self) -> None:
        async with asyncio.TaskGroup() as group:
            for name, settled in self._settled.items():
                if name in self._run.receipts:
                    settled.set()
                else:
                    group.create_task(self._one(name))

    async def write(self, work: Work) -> Run:
        events, self._unwritten = self._unwritten, []
        run = await work.load(RUN, self._run.id)
        if run.outcome:
            return run
        if run.chain != self._written_chain:
            raise UnavailableError("A batch of receipts did not reach the log, so none may follow it.")
        run = await work.record(RUN, run.id, events)
        self._written_chain = run.chain
        return run

    async def _one(self, name: str) -> None:
        agent = self._run.definition.agents[name]
        for other in agent.after:
            await self._settled[other].wait()
        if why := running.obstacle(seen := self._run, name):
            receipt = running.skipped(name, why, datetime.now(UTC))
        elif agent.ask is not None:
            receipt = await self._ask(name)
        else:
            if agent.template is None:
                await self._flush()
            receipt = await self._performers.perform(seen, name, self._scope)
        self._note(running.settle(self._run, receipt, seen.state))
        if agent.template is None:
            await self._flush()
        self._settled[name].set()

    async def _ask(self, name: str) -> Receipt:
        agent = self._run.definition.agents[name]
        if name not in self._run.asks:
            self._note([GateReached(self._run.definition.name, name, texts.briefing(self._run, agent))])
        await self._flush()
        logged = await self._journal.until(RUN, self._run.id, lambda run: name not in run.open_asks)
        if (ask := logged.asks.get(name)) is None or ask.approved is None:
            return running.skipped(name, f"{logged.rejected_at} was rejected.", datetime.now(UTC))
        self._run = evolve(self._run, GateAnswered(name, ask.approved, ask.note), datetime.now(UTC))
        times = {"agent": name, "started_at": ask.asked_at, "ended_at": datetime.now(UTC)}
        if not ask.approved:
            return Receipt(status="rejected", error=ask.note or None, **times)  # type: ignore[arg-type]
        return Receipt(status="ok", writes=texts.from_note(self._run, agent, ask.note), **times)  # type: ignore[arg-type]

    def _note(self, events: Events) -> None:
        for event in events:
            self._run = evolve(self._run, event, datetime.now(UTC))  # type: ignore[arg-type]
        self._unwritten += events

    async def _flush(self) -> None:
        await self._journal.run(ORIGIN, self.write)
