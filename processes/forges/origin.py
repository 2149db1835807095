"""Keeping the base in step with origin. Neither is ever moved but forwards."""

from adapters.forges.remote import Remote
from adapters.git.publish import Target
from adapters.git.repository import Repository
from adapters.store.jobs import Job
from domain.errors import HarmonicError
from domain.forges import sync
from domain.forges.settings import SYNC_BASE
from domain.forges.sync import SYNC, Direction
from domain.log import Entry, Origin
from domain.setup.scope import Scope
from domain.setup.state import Setup
from domain.tasks.events import Merged, TicketMarked
from domain.tasks.fold import TASK
from domain.tasks.state import Hold, Task
from processes.journal import Journal, Unit, Work
from processes.surroundings import Surroundings

ORIGIN = Origin("forge")


async def fetch_base(
    journal: Journal, surroundings: Surroundings, repository: Repository, scope: Scope, base: str
) -> None:
    """Called before an Attempt starts from `base`, and before the merge queue builds on it.

    A failure is recorded, and work goes on from the base as it is here.
    """
    if not scope[SYNC_BASE]:
        return
    async with surroundings.lock("origin", repository.common_dir):
        try:
            theirs = await Remote(repository).fetch(base)
            why = await fast_forward(surroundings, repository, base, theirs) if theirs else None
        except HarmonicError as error:
            why = Hold(str(error))
        await _report(journal, scope, base, "fetch", why.reason if why else None)


async def fast_forward(surroundings: Surroundings, repository: Repository, base: str, theirs: str) -> Hold | None:
    """Give `base` the commit `theirs` of origin's, or say what stands in the way."""
    ours = await repository.require(base)
    if await repository.contains(ours, theirs):
        return None
    if not await repository.contains(theirs, ours):
        return Hold(_diverged(repository, base))
    target = await Target.find(repository, base)
    lock = surroundings.lock("checkout", str(target.checkout or (repository.root, base)))
    if lock.locked():
        return Hold(f"Another Task is using {target.checkout or base}. {base} moves once it stops.")
    async with lock:
        if why := target.busy() or await target.in_the_way(ours, theirs):
            return why
        await target.publish(ours, theirs)
    return None


class BasePusher:
    name = "base-pusher"

    def __init__(self, journal: Journal, surroundings: Surroundings) -> None:
        self._journal, self._surroundings = journal, surroundings
        self.job = Job("push-base", self._run)

    def wants(self, entry: Entry) -> bool:
        return isinstance(entry.event, Merged | TicketMarked)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        setup, due = await self._journal.setup(), set()
        for entry in entries:
            task = await self._journal.load(TASK, entry.key)
            if _syncs(setup, task.workspace) and (base := await self._moved(Scope(setup, task.workspace), task, entry)):
                due.add((task.workspace, base))

        async def unit(work: Work) -> None:
            for workspace, base in due:
                work.order(self.job, workspace=workspace, base=base)

        return unit if due else None

    async def _moved(self, scope: Scope, task: Task, entry: Entry) -> str | None:
        """The base that Harmonic has put a commit on. Closing a Local Markdown ticket makes one, after the merge."""
        match entry.event:
            case Merged(base=base):
                epic = (await self._journal.load(TASK, task.member_of)).epic if task.member_of else None
                return None if epic and epic.branch == base else base
            case TicketMarked(mark="closed") if task.ticket and task.ticket.source.startswith("local-markdown:"):
                return scope.base_branch
        return None

    async def _run(self, workspace: str, base: str, tries: int) -> float | None:
        if not _syncs(setup := await self._journal.setup(), workspace):
            return None
        scope = Scope(setup, workspace)
        try:
            repository = await self._surroundings.repository(scope)
            async with self._surroundings.lock("origin", repository.common_dir):
                problem = await self._push(scope, repository, base)
        except HarmonicError as error:
            problem = str(error)
        await _report(self._journal, scope, base, "push", problem)
        return min(2.0 ** min(tries, 10), 300) if problem else None

    async def _push(self, scope: Scope, repository: Repository, base: str) -> str | None:
        remote, ours = Remote(repository), await repository.require(base)
        theirs = await remote.fetch(base)
        if theirs and await repository.contains(theirs, ours):
            return None
        if theirs and not await repository.contains(ours, theirs):
            return _diverged(repository, base)
        await remote.push(ours, base)
        await _report(self._journal, scope, base, "fetch", None)
        return None


def _syncs(setup: Setup, workspace: str) -> bool:
    return workspace in setup.workspaces and Scope(setup, workspace)[SYNC_BASE]


def _diverged(repository: Repository, base: str) -> str:
    fix = f"Merge origin/{base} into {base} in {repository.root}."
    return f"{base} and origin/{base} each have commits that the other lacks. {fix}"


async def _report(journal: Journal, scope: Scope, base: str, direction: Direction, problem: str | None) -> None:
    await journal.run(
        ORIGIN, lambda work: work.decide(SYNC, scope.workspace.name, sync.report, base, direction, problem)
    )
