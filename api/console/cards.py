"""A Task at a glance: what it waits for, and how far it has come."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from api.graphql.task import Around, Task
from domain.setup.settings import CHECKS, FATE, ISOLATION, REVIEW
from domain.setup.state import Setup
from domain.tasks import state
from domain.tasks.state import State
from domain.tasks.steps import Deliver, Furnish, Inspect, Judge, MergeIn, Prepare, Reconcile, Verify, Vouch

NEEDS_A_PERSON = (State.ESCALATED, State.REVIEW, State.PROPOSED)

_ADVICE_TO_TYPE = re.compile(r"(?<=\.) [A-Z](?:(?!\. ).)*`harmonic .*\Z")
"""The closing sentence that names a command. The console has a button in its place."""


class Stage(NamedTuple):
    name: str
    status: Literal["passed", "current", "stopped", "waived", "ahead"]


@dataclass(frozen=True)
class Card:
    task: state.Task
    shown: Task
    waits_for: str | None

    @classmethod
    def of(cls, task: state.Task, setup: Setup, around: Around) -> "Card":
        if task.hold and task.state is State.ESCALATED:
            waits = task.hold.reason
        elif task.state is State.REVIEW:
            choosing = task.contest and task.site is None
            waits = "Pick the entrant to merge." if choosing else "Accept its work, or reject it."
        elif task.state is State.DRAFT and not (task.epic or task.ticket):
            waits = ""
        else:
            waits = _ADVICE_TO_TYPE.sub("", around.waiting_on(task, setup) or "")
        return cls(task, Task.of(task, setup, around), waits or None)

    @property
    def needs_you(self) -> bool:
        task = self.task
        return task.state in NEEDS_A_PERSON or bool(self.shown.asking or (task.state is State.MERGING and task.hold))

    @property
    def stages(self) -> list[Stage]:
        task, scope = self.task, self.task.scope(self.shown.setup)
        plan = task.attempt.plan if task.attempts else None
        checks = [check.name for check in (plan.checks if plan else scope[CHECKS])]
        review = task.state is State.REVIEW or (plan.review if plan else scope[REVIEW])
        merges = task.parent is None and (task.isolation or scope[ISOLATION]) == "worktree"
        merges = merges and (plan.fate if plan else scope[FATE]) != "leave-branch"
        names = ["Members" if task.epic else "Queue", "Prepare", "Agent", *checks, *["Review"] * review]
        names.append("Merge" if merges else "Finish")
        reached = self._reached(len(checks), len(names))
        stages = [Stage(name, "passed" if place < reached else "ahead") for place, name in enumerate(names)]
        for place, name in enumerate(checks, 3):
            if plan and name in task.attempt.waived:
                stages[place] = Stage(name, "waived")
        if reached < len(names) and task.state is not State.DRAFT:
            stopped = task.state in (State.ESCALATED, State.CANCELLED)
            stages[reached] = Stage(names[reached], "stopped" if stopped else "current")
        return stages

    def _reached(self, checks: int, stages: int) -> int:
        task = self.task
        by_state = {State.DONE: stages, State.REVIEW: stages - 2, State.MERGING: stages - 1, State.PROPOSED: stages - 1}
        if task.state in by_state:
            return by_state[task.state]
        if not task.attempts or (task.state is State.READY and not task.parked):
            return 0
        match task.parked or (task.attempt.orders[-1].step if task.attempt.orders else None):
            case Vouch() | Prepare() | MergeIn() | Furnish():
                return 1
            case Verify(index=index) | Inspect(index=index):
                return 3 + min(index, checks)
            case Deliver() | Reconcile() | Judge():
                return 3 + checks
        return 2
