"""The steps of an Attempt. The domain orders one at a time; a job performs it and reports."""

from typing import Literal

from domain.log import Value


class Vouch(Value, frozen=True, tag="vouch"):
    """Make sure that a mirrored ticket is still open, and that its text can be trusted."""


class Prepare(Value, frozen=True, tag="prepare"):
    """Get the agent a place to work, on the present base."""


class Reconcile(Value, frozen=True, tag="reconcile"):
    """Bring the base into work that passed and then could not be merged as it was."""


class Undo(Value, frozen=True, tag="undo"):
    """Revert a merge, if git can do that alone."""

    commit: str


class MergeIn(Value, frozen=True, tag="merge-in"):
    """Merge a commit of an Epic's base into a branch cut from the Epic's, for a Refresh that conflicts."""

    commit: str


class Turn(Value, frozen=True, tag="turn"):
    """Send the agent a prompt and wait for it to stop. Every turn also carries the messages that wait."""

    purpose: Literal["implement", "commit", "resolve", "message", "resume", "continue"]


class Inspect(Value, frozen=True, tag="inspect"):
    """Take the work as it now stands, since a person may have touched it. Checks before `index` hold for `tree`."""

    index: int = 0
    tree: str | None = None


class Verify(Value, frozen=True, tag="verify"):
    """Run the check at `index` in the Attempt's plan."""

    index: int


class Furnish(Value, frozen=True, tag="setup"):
    """Run the Workspace's setup command, which `then` needs."""

    then: Turn | Verify


class Deliver(Value, frozen=True, tag="deliver"):
    """Commit what the agent left uncommitted, and give the worktree back."""


class Entrant(Value, frozen=True):
    """An entrant of a best-of-N Task whose work passed."""

    task_id: int
    based_on: str
    head: str


class Judge(Value, frozen=True, tag="judge"):
    """Ask a Critic which entrant is best."""

    entrants: tuple[Entrant, ...]


Step = Vouch | MergeIn | Prepare | Reconcile | Undo | Turn | Inspect | Verify | Furnish | Deliver | Judge


class Order(Value, frozen=True):
    """A step that is due. `number` counts through the whole Task, so a late report is known as stale."""

    number: int
    attempt: int
    step: Step
    repeated: bool = False

    def file(self, name: str) -> str:
        """Where this step keeps a file in the Task's Archive."""
        return f"attempts/{self.attempt}/{self.number:03}-{self.step.__struct_config__.tag}/{name}"
