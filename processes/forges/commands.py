"""The Code Repository: what an operator can ask of it, and the jobs that follow pull requests."""

from adapters.forges.detect import detect
from adapters.forges.remote import Remote
from adapters.forges.resolve import Connections
from adapters.store.jobs import Job
from domain.errors import HarmonicError
from domain.forges.address import NAMES
from domain.forges.hosting import Hosting
from domain.forges.settings import POLL_SECONDS, SYNC_BASE
from domain.forges.sync import SYNC
from domain.setup.scope import Scope
from domain.tasks import proposals
from domain.tasks.attempts import head_of
from domain.tasks.events import ProposalOrdered
from domain.tasks.fold import TASK
from domain.tasks.state import Hold, Task
from processes.forges.branch import Branch
from processes.forges.following import Following
from processes.forges.origin import ORIGIN
from processes.journal import Journal, Work
from processes.requests import Request
from processes.surroundings import Surroundings


class Forges:
    def __init__(self, journal: Journal, surroundings: Surroundings, connections: Connections) -> None:
        self._journal, self._surroundings, self._connections = journal, surroundings, connections
        self._propose_job, self._follow_job = Job("propose", self._propose), Job("follow-pull-request", self._follow)
        self.jobs = (self._propose_job, self._follow_job)
        journal.on(ProposalOrdered, self._propose_job, lambda task_id, _: {"task_id": task_id})

    async def hosting(self, scope: Scope) -> Hosting:
        return await detect(scope, await self._surroundings.repository(scope))

    async def problems(self, scope: Scope) -> list[str]:
        problems = await self._journal.load(SYNC, scope.workspace.name) if scope[SYNC_BASE] else {}
        return [f"The last {direction} of {base} failed: {why}" for (base, direction), why in problems.items()]

    async def verify(self, scope: Scope) -> str:
        """git and the forge's API have credentials of their own, so both are tried."""
        repository = await self._surroundings.repository(scope)
        await (await self._connections.of(scope, repository)).verify()
        await Remote(repository).tip(scope.base_branch)
        found = await detect(scope, repository)
        if found.kind is None or found.kind == "git" or found.address is None:
            return "Reachable with git, which pushes branches and opens no pull request"
        return f"Reachable on {NAMES[found.kind]}: {found.address.url}"

    async def merge(self, request: Request, task_id: int) -> int:
        async def unit(work: Work) -> int:
            return (await work.decide(TASK, task_id, proposals.request_merge)).id

        async with self._surroundings.lock("proposal", task_id):
            task = await self._journal.load(TASK, await request.send(unit))
            if proposals.followed(task) and (pushed := task.pull_request):
                await (await self._following(task)).merge(pushed)
                await self._look(task)
        return task_id

    async def _propose(self, task_id: int, tries: int) -> None:
        """Each proposal has one follower. That of an earlier one sees that steps were ordered since, and stops."""

        async def unit(work: Work) -> None:
            work.order(self._follow_job, task_id=task_id, steps=(await work.load(TASK, task_id)).orders)

        await self._journal.run(ORIGIN, unit)

    async def _follow(self, task_id: int, steps: int, tries: int) -> float | None:
        async with self._surroundings.lock("proposal", task_id):
            task = await self._journal.load(TASK, task_id)
            if task.orders != steps or not proposals.followed(task):
                return None
            task = await self._look(task)
        pause = task.scope(await self._journal.setup())[POLL_SECONDS]
        return (min(pause, 2 ** min(tries, 12)) if task.hold else pause) if proposals.followed(task) else None

    async def _look(self, task: Task) -> Task:
        try:
            why = await (await self._following(task)).look()
        except HarmonicError as error:
            why = Hold(str(error))
        return await self._journal.run(
            ORIGIN, lambda work: work.decide(TASK, task.id, proposals.hold, head_of(task), why)
        )

    async def _following(self, task: Task) -> Following:
        scope = task.scope(await self._journal.setup())
        repository = await self._surroundings.repository(scope)
        forge = await self._connections.of(scope, repository)
        return Following(self._surroundings, scope, forge, Branch(self._journal, repository, task, head_of(task)))
