"""Polling a Workspace's tracker, and mirroring what it says."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from adapters.store.jobs import Job
from domain.errors import HarmonicError, RefusedError
from domain.log import Entry, Origin
from domain.setup.scope import Scope
from domain.setup.state import SettingChanged, SettingReset
from domain.tasks.fold import TASK
from domain.trackers import polling
from domain.trackers.mirror import Links, Survey
from domain.trackers.polling import POLLING, PollingBegan
from domain.trackers.port import Issue, Resolved
from domain.trackers.settings import ENABLED, POLL_SECONDS
from processes.journal import Journal, Unit, Work
from processes.surroundings import Surroundings
from projections import tasks, tickets
from projections.views import Views

ORIGIN = Origin("tracker")
_AT_ONCE = 250


class Mirror:
    """As a process manager, it starts a round of polling whenever a Workspace's tracker settings change."""

    name = "tracker"

    def __init__(self, journal: Journal, views: Views, surroundings: Surroundings) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self.last_polled: dict[str, datetime] = {}
        self.job = Job("poll-tracker", self._keep_polling)
        journal.on(PollingBegan, self.job, lambda workspace, event: {"workspace": workspace, "round_": event.round})

    def wants(self, entry: Entry) -> bool:
        return isinstance(entry.event, SettingChanged | SettingReset) and entry.event.key.startswith("tracker.")

    async def react(self, entries: list[Entry]) -> Unit[object]:
        async def unit(work: Work) -> None:
            for workspace in sorted({str(getattr(entry.event, "workspace", None) or "") for entry in entries} - {""}):
                if Scope(await work.setup(), workspace)[ENABLED]:
                    await work.decide(POLLING, workspace, polling.begin)

        return unit

    async def _keep_polling(self, workspace: str, round_: int, tries: int) -> float | None:
        scope = Scope(await self._journal.setup(), workspace)
        if not scope[ENABLED] or (await self._journal.load(POLLING, workspace)).round != round_:
            return None
        await self.poll(workspace)
        return scope[POLL_SECONDS]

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

    async def _mirror(self, workspace: str, resolved: Resolved) -> None:
        async with self._views.read() as db:
            ids, watched = await tickets.known(db, workspace, resolved.source)
        issues = await resolved.tracker.poll(watched)
        # A tracker's search can lag behind it, so an issue that seems to be open again is asked about by name.
        back = [
            issue.ref for issue in issues if issue.ref in ids and issue.ref not in watched and issue.state == "open"
        ]
        async with self._views.read() as db:
            deleted = {task.id for task in (await tasks.by_id(db, [ids[ref] for ref in back])).values() if task.deleted}
        stale = {ref for ref in back if ids[ref] in deleted or (await resolved.tracker.issue(ref)).state != "open"}
        survey = Survey(resolved.source, resolved.triage, (issue for issue in issues if issue.ref not in stale))

        new = [issue for issue in survey.issues.values() if issue.ref not in ids and issue.state == "open"]
        new.sort(key=lambda issue: (len(issue.ref), issue.ref))  # Oldest first, which is the order they start in.
        for some in _chunks(new):
            ids |= await self._journal.run(ORIGIN, partial(_create, survey, workspace, some))
        for some in _chunks([issue for issue in survey.issues.values() if issue.ref in ids]):
            async with self._views.read() as db:
                found = await tasks.by_id(db, [ids[issue.ref] for issue in some])
            linked = [(ids[issue.ref], issue, survey.links(issue, ids)) for issue in some]
            if behind := [
                (id_, issue, links) for id_, issue, links in linked if survey.follow(found[id_], issue, links)
            ]:
                await self._journal.run(ORIGIN, partial(_follow, survey, behind))


async def _create(survey: Survey, workspace: str, issues: Sequence[Issue], work: Work) -> dict[str, int]:
    ids = {}
    for issue in issues:
        number = ids[issue.ref] = await work.number(TASK)
        await work.record(TASK, number, survey.create(number, workspace, issue))
    return ids


async def _follow(survey: Survey, behind: Sequence[tuple[int, Issue, Links]], work: Work) -> None:
    for task_id, issue, links in behind:
        await work.decide(TASK, task_id, survey.follow, issue, links)


def _chunks(issues: list[Issue]) -> list[list[Issue]]:
    return [issues[start : start + _AT_ONCE] for start in range(0, len(issues), _AT_ONCE)]
