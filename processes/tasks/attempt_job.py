"""The job that holds a slot. It performs the steps that its Task orders and reports them. It decides nothing."""

import asyncio
import logging
from contextlib import AsyncExitStack

from adapters.archive import Folder
from adapters.children import sweep
from adapters.store.jobs import Job
from domain.archive import OUTPUT
from domain.errors import HarmonicError, UnavailableError, WorkFailedError
from domain.log import Event, Events
from domain.setup import commands as setup_commands
from domain.setup.state import INSTANCE, SETUP
from domain.tasks import attempts, guardrails
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import Failure, Task
from domain.tasks.steps import Furnish, Judge, Order, Turn, Verify
from domain.text import one_line
from processes.journal import Journal, Work
from processes.surroundings import Surroundings
from processes.tasks.desk import ORIGIN, Desk
from processes.tasks.steps import Steps
from projections.views import Views

logger = logging.getLogger(__name__)


class AttemptJob:
    def __init__(self, journal: Journal, views: Views, surroundings: Surroundings) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self.job = Job("attempt", self.run, queue="agents")
        journal.on(e.TaskStarted, self.job, lambda task_id, event: {"task_id": task_id, "run": event.run})

    async def run(self, task_id: int, run: int, tries: int) -> None:
        journal, surroundings = self._journal, self._surroundings
        async with AsyncExitStack() as held:
            await held.enter_async_context(surroundings.lock("task", task_id))
            task = await journal.load(TASK, task_id)
            if task.runs != run or task.order is None:
                return
            if task.attempt.plan.isolation == "direct":
                await held.enter_async_context(
                    surroundings.lock("checkout", task.scope(await journal.setup()).workspace.path)
                )
            desk = Desk(journal, self._views, surroundings, task.workspace, task.id)
            steps = Steps(desk, held.enter_context(surroundings.ports.lend()))
            held.push_async_callback(steps.close)
            if tries:
                await sweep(desk.mark)
                task = await self._report(task, task.order, [e.StepInterrupted("The service restarted.")], steps)
            while task.runs == run and (order := task.order):
                task = await self._report(task, order, await self._perform(task, order, steps), steps)
            if steps.agent_running:
                await steps.close()
                await journal.record(ORIGIN, TASK, task_id, await _sealed(steps.desk.folder, task))

    async def _perform(self, task: Task, order: Order, steps: Steps) -> Events:
        """What happened. The last event is the step's outcome; there is none if the order was withdrawn."""
        facts: list[Event] = []
        step = asyncio.create_task(self._step(task, order, steps, facts))
        withdrawn = asyncio.create_task(self._journal.until(TASK, task.id, lambda now: now.order != order))
        try:
            # A step that only runs git is short, and safer finished than stopped.
            stoppable = isinstance(order.step, Turn | Verify | Furnish | Judge) or order.repeated
            await asyncio.wait([step, withdrawn] if stoppable else [step], return_when=asyncio.FIRST_COMPLETED)
        finally:
            withdrawn.cancel()
            step.cancel()
            await asyncio.wait([step])
        return facts

    async def _step(self, task: Task, order: Order, steps: Steps, facts: list[Event]) -> None:
        if order.repeated:
            await asyncio.sleep(min(0.05 * 2 ** (task.attempt.faults - 1), 60))
        try:
            async for fact in steps.perform(task, order):
                facts.append(fact)
        except WorkFailedError as error:
            output = steps.desk.folder.write(order.file(OUTPUT), error.output) if error.output else None
            facts.append(e.AttemptFailed(Failure(str(error), output)))
        except (UnavailableError, OSError) as error:
            facts.append(e.StepInterrupted(one_line(str(error))))
        except HarmonicError as error:
            facts.append(e.TaskEscalated(str(error)))
        except Exception as error:
            logger.exception("Task %d: the step %s failed", task.id, order.step)
            facts.append(e.TaskEscalated(f"Harmonic failed ({type(error).__name__}). The service's log has more."))

    async def _report(self, task: Task, order: Order, facts: Events, steps: Steps) -> Task:
        files = [] if steps.agent_running else await _sealed(steps.desk.folder, task)

        async def unit(work: Work) -> Task:
            if (await work.record(TASK, task.id, files)).order != order:
                return await work.record(TASK, task.id, attempts.still_true(facts))
            await work.record(TASK, task.id, facts)
            if suspension := guardrails.suspension_for(task, facts[-1], work.now):
                await work.decide(SETUP, INSTANCE, setup_commands.suspend, suspension)
            return await work.decide(TASK, task.id, attempts.advance, order, facts[-1])

        return await self._journal.run(ORIGIN, unit)


async def _sealed(folder: Folder, task: Task) -> Events:
    files = await folder.seal(task.files)
    return [e.FilesArchived(files)] if files else []
