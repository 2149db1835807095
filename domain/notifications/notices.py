"""What there is to tell, and how it is put."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from domain.log import Value
from domain.text import one_line


@dataclass(frozen=True)
class Occasion:
    """An event that a channel can ask for. `topic` is the event in the log that it follows from."""

    name: str
    topic: str | None
    headline: str
    description: str
    default: bool = False


IDLE = Occasion(
    "queue.idle", None, "Nothing is left to run", "A Workspace's last running Task stopped, and none can start."
)
TEST = Occasion("channel.test", None, "This is a test from Harmonic", "Somebody tested the channel.")
OCCASIONS = (
    Occasion("task.created", "task.created", "Task {} was created", "A Task was written."),
    Occasion("run.started", "attempt.started", "Task {} started", "An Attempt began."),
    Occasion("task.escalated", "task.escalated", "Task {} needs you", "A Task needs a person.", default=True),
    Occasion("task.review", "task.review", "Task {} is ready for review", "A Task waits for review.", default=True),
    Occasion(
        "permission.asked",
        "attempt.permission_asked",
        "The agent of Task {} asks to use a tool",
        "An agent waits for your permission.",
        default=True,
    ),
    Occasion("task.done", "task.done", "Task {} is done", "A Task was merged, or otherwise finished."),
    IDLE,
    Occasion("budget.reached", "task.budget_reached", "Task {} reached a budget", "A budget stopped a Task."),
    Occasion("export.failed", "export.failed", "The Export of Task {} failed", "An Export failed.", default=True),
    Occasion("team.waiting", "team.waiting", "Team run {} waits for you", "A team's run is at a gate.", default=True),
)
_HEADLINES = {occasion.name: occasion.headline for occasion in (*OCCASIONS, TEST)}


class Notice(Value, frozen=True):
    type: str
    at: datetime
    workspace: str | None = None
    task_id: int | None = None
    title: str | None = None
    reason: str | None = None
    team_run: int | None = None

    @property
    def headline(self) -> str:
        return _HEADLINES[self.type].format(self.task_id or self.team_run) + (
            f" in {self.workspace}" if self.workspace else ""
        )

    def fit_to_send(self, redact: Callable[[str], str]) -> "Notice":
        """Agents and tickets wrote this text, and it is about to leave the machine."""

        def clean(text: str | None) -> str | None:
            return text and _disarmed(one_line(_without_cut_words(redact(text)), 1000))

        return replace(self, title=clean(self.title), reason=clean(self.reason))


def _without_cut_words(text: str) -> str:
    """Where text was shortened earlier, a secret may have been cut to a piece that no pattern knows."""
    return " ".join(re.sub(r"[!-~]+", "", word) if "…" in word else word for word in text.split())


def _disarmed(text: str) -> str:
    """Every chat service's mentions start with @ or <. A zero-width space breaks them, and reads the same."""
    return re.sub(r"[@<]", "\\g<0>\u200b", text)
