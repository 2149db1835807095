"""Events: Epics."""

from domain.tasks.events.base import TaskEvent


class EpicFormed(TaskEvent, frozen=True, tag="epic.formed"):
    """This is an Epic: it waits for its Members, and then verifies and merges the whole."""

    ref: str
    map: bool


class MembersChanged(TaskEvent, frozen=True, tag="epic.members_changed"):
    """These are the Epic's Members."""

    members: tuple[int, ...]


class EpicJoined(TaskEvent, frozen=True, tag="epic.joined"):
    """This Task is a Member of `epic`, or of none. A Refresh brings in the commit `merges_in`."""

    epic: int | None
    merges_in: str | None = None
    left: int | None = None


class EpicBranchCut(TaskEvent, frozen=True, tag="epic.branch_cut"):
    """The Epic's first worktree Member is starting."""

    branch: str
    commit: str


class EpicRefreshed(TaskEvent, frozen=True, tag="epic.refreshed"):
    """The Epic's branch took in its base up to `onto`."""

    onto: str


class RefreshConflicted(TaskEvent, frozen=True, tag="epic.refresh_conflicted"):
    """The base conflicts with the Epic's branch, and the Task `by` is to resolve that."""

    paths: tuple[str, ...]
    by: int
