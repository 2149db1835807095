"""The steps of an Attempt. The domain orders one at a time; a job performs it and reports."""

from typing import Literal

from domain.log import Value


class Prepare(Value, frozen=True, tag="prepare"):
    """Get the agent a place to work, on the present base."""


class Reconcile(Value, frozen=True, tag="reconcile"):
    """Bring the base into work that passed and then could not be merged."""


class Turn(Value, frozen=True, tag="turn"):
    """Send the agent a prompt and wait for it to stop."""

    purpose: Literal["implement", "commit", "resolve"]


class Verify(Value, frozen=True, tag="verify"):
    """Run the check at `index` in the Attempt's plan."""

    index: int


class Deliver(Value, frozen=True, tag="deliver"):
    """Commit what the agent left uncommitted, and give the worktree back."""


Step = Prepare | Reconcile | Turn | Verify | Deliver


class Order(Value, frozen=True):
    """A step that is due. `number` counts through the whole Task, so a late report is known as stale."""

    number: int
    attempt: int
    step: Step
    repeated: bool = False

    def file(self, name: str) -> str:
        """Where this step keeps a file in the Task's Archive."""
        return f"attempts/{self.attempt}/{self.number:03}-{self.step.__struct_config__.tag}/{name}"
