"""One look at a proposed Task: push what is new, open the pull request, and act on what became of it."""

from adapters.forges.history import conflicts, has
from domain.archive import OUTPUT
from domain.errors import NeedsOperatorError
from domain.forges import wording
from domain.forges.port import Forge, Pull
from domain.setup.scope import Scope
from domain.tasks import events as e
from domain.tasks import proposals
from domain.tasks.state import Hold, PullRequest
from processes.forges.branch import Branch
from processes.forges.origin import fast_forward, fetch_base
from processes.surroundings import Surroundings


class Following:
    """Its methods return what the Task waits for, if that is more than a merge."""

    def __init__(self, surroundings: Surroundings, scope: Scope, forge: Forge, branch: Branch) -> None:
        self._surroundings, self._scope, self._forge, self._branch = surroundings, scope, forge, branch
        self._repository, self._head, self._base = branch.repository, branch.head, branch.base

    async def look(self) -> Hold | None:
        branch = self._branch
        if not self._pushed:
            await self._push()
        if not ((pushed := self._pushed) and proposals.followed(branch.task)):
            return None
        if pushed.number:
            pull = await self._pull(pushed)
        else:
            pull = await self._forge.open(pushed, wording.pitch(branch.task))
            await branch.decide(proposals.opened, pull.number, pull.url)
        outdated = await branch.outdates(pull.head)
        if pull.state == "merged" and not outdated:
            return await self._bring_in(pull)
        if not proposals.proposing(branch.task, self._head):
            return None
        if pull.state == "open":
            return await self._attend(pull, pushed, outdated=outdated)
        await (branch.decide(proposals.drop) if pull.state == "merged" else branch.decide(proposals.closed, self._head))
        return None

    async def merge(self, pushed: PullRequest) -> None:
        """Only a head that the Task's timeline has shown is merged."""
        pull = await self._pull(pushed)
        if pull.state != "merged":
            shown = pull.head == pushed.theirs and not await self._branch.outdates(pull.head)
            await self._forge.merge(pull, pull.head if shown else self._head)

    async def _pull(self, pushed: PullRequest) -> Pull:
        pull = await self._forge.look(pushed, self._base)
        if pull.branch != pushed.branch:
            raise NeedsOperatorError(f"{pull.url} is not this Task's {pushed.url}. Check origin and forge.url.")
        return pull

    @property
    def _pushed(self) -> PullRequest | None:
        there = self._branch.task.pull_request
        return there if there and there.head == self._head else None

    async def _push(self) -> None:
        """The pull request may have ended while the agent worked."""
        before = self._branch.task.pull_request
        state = (await self._pull(before)).state if before and before.number else "open"
        if state == "closed":
            await self._branch.decide(proposals.closed, self._head)
            return
        if state == "merged":
            await self._branch.decide(proposals.drop)
        await self._branch.push()

    async def _attend(self, pull: Pull, pushed: PullRequest, *, outdated: bool) -> Hold | None:
        branch = self._branch
        if pull.number is None:
            return Hold(f"{pushed.branch} is on origin. It waits for that to be merged into {self._base} there.")
        if not outdated and pull.head not in (self._head, pushed.theirs):
            tip = await branch.remote.fetch(pushed.branch)
            if tip == pull.head:
                await branch.decide(proposals.others_pushed, pull.head)
        seen, red = branch.task.feedback_seen, f"ci:{pull.head}"
        failed = [] if outdated else await self._forge.failed_checks(pull)
        reviews = {f"review:{pull.number}:{one.id}": one for one in await self._forge.requested_changes(pull)}
        if keys := [key for key in (*([red] if failed else []), *reviews) if key not in seen]:
            output = await self._file(pull, wording.report(failed)) if failed else None
            failure = wording.failure([reviews[key] for key in keys if key in reviews], output)
            await branch.take_in_theirs()
            await branch.decide(proposals.feedback, self._head, keys, failure)
        elif pull.may_conflict and not outdated and (why := await self._refit(pull)):
            return why
        elif failed:
            return Hold(f"CI fails on {pull.url}, and the agent changed nothing. Run it again, or reject the Task.")
        return None

    async def _file(self, pull: Pull, report: str) -> str:
        task = self._branch.task
        folder = self._surroundings.archive.of(task.workspace, task.id)
        name = f"attempts/{task.attempt.number}/ci-{pull.head[:12]}/{OUTPUT}"
        if all(file.name != name for file in task.files):
            sealed = await folder.seal(task.files, under=folder.write(name, report))
            await self._branch.decide(lambda _: [e.FilesArchived(sealed)])
        return name

    async def _refit(self, pull: Pull) -> Hold | None:
        """Forges also say that a draft cannot be merged, or one that they have yet to check, so git is asked."""
        branch, repository, base = self._branch, self._repository, self._base
        theirs = await self._branch.remote.fetch(self._base)
        tip = pull.head if await repository.resolve(f"{pull.head}^{{commit}}") else self._head
        if not (theirs and await conflicts(repository, theirs, tip)):
            return None
        await fetch_base(branch.journal, self._surroundings, repository, self._scope, base)
        if paths := await conflicts(repository, await repository.require(base), self._head):
            await branch.take_in_theirs()
            await branch.decide(proposals.hand_back, self._head, paths)
        return Hold(
            f"{pull.url} conflicts with origin's {base}. Pull {base} in {repository.root} to have that resolved."
        )

    async def _bring_in(self, pull: Pull) -> Hold | None:
        """Tasks that wait for this one start from the local base, so that must have the work first."""
        repository, base, theirs = self._repository, self._base, await self._branch.remote.fetch(self._base)
        commit = pull.merge_commit or theirs
        if not (theirs and commit and await has(repository, theirs, commit)):
            return Hold(f"{pull.url} was merged, but not into {base}. It waits for origin's {base} to have it.")
        async with self._surroundings.lock("origin", repository.common_dir):
            if not await repository.contains(await repository.require(base), commit) and (
                why := await fast_forward(self._surroundings, repository, base, theirs)
            ):
                return Hold(f"It was merged on origin, and waits for {base} here. {why.reason}", why.paths)
        await self._branch.decide(proposals.merged, self._head, commit, [await self._branch.retire(commit)])
        return None
