"""Events: best of N."""

from domain.costs import Spend
from domain.setup.settings import Pair
from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    Candidate,
    Plan,
    Site,
)


class ContestOpened(TaskEvent, frozen=True, tag="contest.opened"):
    """The Task is to run on these pairs side by side."""

    pairs: tuple[Pair, ...]


class EntrantsNamed(TaskEvent, frozen=True, tag="contest.entrants_named"):
    """Each pair has a Task of its own."""

    entrants: tuple[int, ...]


class Entered(TaskEvent, frozen=True, tag="contest.entered"):
    """This Task is an entrant of `parent`."""

    parent: int
    from_tracker: bool = False


class EntrantSpent(TaskEvent, frozen=True, tag="contest.entrant_spent"):
    """One of this Task's entrants used tokens."""

    spend: Spend


class EntryFinished(TaskEvent, frozen=True, tag="contest.entry_finished"):
    """This entrant's work passed. It is done, and its branch stays."""


class ContestClosed(TaskEvent, frozen=True, tag="contest.closed"):
    """Every entrant has come to rest."""

    passed: tuple[int, ...]


class JudgeUndecided(TaskEvent, frozen=True, tag="contest.undecided"):
    """The Critic named no winner, so the operator must."""

    reason: str


class WinnerChosen(TaskEvent, frozen=True, tag="contest.winner_chosen"):
    """This entrant's work is the one to merge."""

    entrant: int
    reason: str


class WorkAdopted(TaskEvent, frozen=True, tag="contest.work_adopted"):
    """The winner's branch is now this Task's."""

    plan: Plan
    site: Site
    candidate: Candidate
    head: str
    waived: tuple[str, ...]


class WorkHandedOver(TaskEvent, frozen=True, tag="contest.work_handed_over"):
    """This entrant won, and its branch went to its parent."""
