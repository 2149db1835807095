"""Polling a Workspace's tracker, and mirroring what it says."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from adapters.store.jobs import Job
from adapters.trackers.resolve import triage_of
from domain.errors import HarmonicError, RefusedError
from domain.exports.secrets import SecretSet
from domain.log import Entry, Origin
from domain.setup.scope import Scope
from domain.setup.state import SettingChanged, SettingReset, Setup
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from domain.trackers import polling
from domain.trackers.links import age, linked
from domain.trackers.mirror import Links, Survey
from domain.trackers.polling import POLLING, PollingBegan
from domain.trackers.port import Issue, Resolved, Triage
from domain.trackers.settings import ENABLED, POLL_SECONDS
from processes.journal import Journal, Unit, Work
from processes.surroundings import Surroundings
from projections import tasks, tickets
from projections.views import Views

T = TypeVar("T")

ORIGIN = Origin("tracker")
_AT_ONCE = 250


class Mirror:
    """As a process manager, it starts a round of polling whenever a Workspace's tracker settings or Secrets change."""

    name = "tracker"

    def __init__(self, journal: Journal, views: Views, surroundings: Surroundings) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self.last_polled: dict[str, datetime] = {}
        self.job = Job("poll-tracker", self._keep_polling)
        journal.on(PollingBegan, self.job, lambda workspace, event: {"workspace": workspace, "round_": event.round})

    def wants(self, entry: Entry) -> bool:
        event = entry.event
        setting = isinstance(event, SettingChanged | SettingReset) and event.key.startswith("tracker.")
        return setting or isinstance(event, SecretSet)

    async def react(self, entries: list[Entry]) -> Unit[object]:
        async def unit(work: Work) -> None:
            for workspace in sorted({str(getattr(entry.event, "workspace", None) or "") for entry in entries} - {""}):
                if _is_on(await work.setup(), workspace):
                    await work.decide(POLLING, workspace, polling.begin)

        return unit

    async def _keep_polling(self, workspace: str, round_: int, tries: int) -> float | None:
        setup = await self._journal.setup()
        if not _is_on(setup, workspace) or (await self._journal.load(POLLING, workspace)).round != round_:
            return None
        await self.poll(workspace)
        return Scope(setup, workspace)[POLL_SECONDS]

    async def catch_up_on(self, task_id: int) -> None:
        """So that a ticket that was relabelled a moment ago is retried on its new route."""
        task = await self._journal.load(TASK, task_id)
        if task.ticket and task.scope(await self._journal.setup())[ENABLED]:
            await self.poll(task.workspace)

    async def poll(self, workspace: str) -> str | None:
        """Returns why it failed, if it did."""
        scope, problem = Scope(await self._journal.setup(), workspace), None
        if not scope[ENABLED]:
            raise RefusedError(f"The tracker of {workspace!r} is off. Turn {ENABLED.key} on.")
        # Our own writes wait, or an answer from just before we closed an issue would look like its reopening.
        async with self._surroundings.lock("tracker", workspace):
            try:
                await self._mirror(workspace, await self._surroundings.tracker(scope))
            except HarmonicError as error:
                problem = str(error)
            self.last_polled[workspace] = datetime.now(UTC)
            await self._journal.run(ORIGIN, lambda work: work.decide(POLLING, workspace, polling.report, problem))
        return problem

    async def resolve(self, workspace: str) -> Resolved:
        """It asks nothing of the tracker, and works while mirroring is off."""
        return await self._surroundings.tracker(Scope(await self._journal.setup(), workspace))

    async def triage(self, workspace: str) -> Triage:
        scope = Scope(await self._journal.setup(), workspace)
        return await triage_of(scope, await self._surroundings.repository(scope))

    async def _mirror(self, workspace: str, resolved: Resolved) -> None:
        async with self._views.read() as db:
            ids, watched = await tickets.known(db, workspace, resolved.source)
        issues = await asyncio.to_thread(linked, await resolved.tracker.poll(watched), resolved.triage)
        # A tracker's search can lag behind it, so an issue that seems to be open again is asked about by name.
        back = [one.ref for one in issues if one.state == "open" and one.ref in ids and one.ref not in watched]
        stale = {
            ref
            for ref, task in (await self._tasks(ids, back)).items()
            if not task.deleted and (await resolved.tracker.issue(ref)).state != "open"
        }
        survey = Survey(resolved.source, resolved.triage, (issue for issue in issues if issue.ref not in stale))

        new = [issue for issue in survey.issues.values() if issue.ref not in ids and issue.state == "open"]
        for some in _chunks(sorted(new, key=age)):  # The order that they start in.
            ids |= await self._journal.run(ORIGIN, partial(_create, survey, workspace, some))
        known = await self._tasks(ids, {ref for one in survey.issues.values() for ref in (one.ref, *one.blockers)})
        for behind in _chunks(await asyncio.to_thread(survey.behind, known)):
            await self._journal.run(ORIGIN, partial(_follow, survey, behind))

    async def _tasks(self, ids: Mapping[str, int], refs: Iterable[str]) -> dict[str, Task]:
        found: dict[str, Task] = {}
        for some in _chunks([ref for ref in refs if ref in ids]):
            async with self._views.read() as db:
                by_id = await tasks.by_id(db, [ids[ref] for ref in some])
            found |= {ref: by_id[ids[ref]] for ref in some}
        return found


def _is_on(setup: Setup, workspace: str) -> bool:
    return workspace in setup.workspaces and Scope(setup, workspace)[ENABLED]


async def _create(survey: Survey, workspace: str, issues: Sequence[Issue], work: Work) -> dict[str, int]:
    ids = {}
    for issue in issues:
        number = ids[issue.ref] = await work.number(TASK)
        await work.record(TASK, number, survey.create(number, workspace, issue))
    return ids


async def _follow(survey: Survey, behind: Sequence[tuple[int, Issue, Links]], work: Work) -> None:
    for task_id, issue, links in behind:
        await work.decide(TASK, task_id, survey.follow, issue, links)


def _chunks(items: list[T]) -> list[list[T]]:
    return [items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE)]
