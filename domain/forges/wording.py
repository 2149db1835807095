"""What a pull request says, and what the agent is told of it."""

from collections.abc import Sequence

from msgspec.structs import replace

from domain.forges.port import FailedCheck, Pitch, Review
from domain.tasks.state import MAX_FINDINGS, Failure, Task
from domain.text import counted

_REMARK_CHARACTERS = 8000


def pitch(task: Task) -> Pitch:
    """The prompt stays out: it may be private, and a forge acts on mentions and commands in a description."""
    attempt, link = task.attempt, task.ticket.url if task.ticket else ""
    passed = counted(len(attempt.plan.checks), "check")
    lines = [
        f"{'Epic' if task.epic else 'Task'} {task.id} of Harmonic, which follows this pull request.",
        *([f"Issue: {link}"] if link.startswith(("https://", "http://")) and len(link.split()) == 1 else []),
        f"It had passed {passed} when this was opened." if task.verified else "Harmonic has not verified it.",
    ]
    return Pitch(attempt.plan.base, task.title, "\n\n".join(lines))


def report(checks: Sequence[FailedCheck]) -> str:
    sections = ("\n".join(filter(None, (f"Failed: {one.name}", one.url, one.details.strip()))) for one in checks)
    return "\n\n".join(sections) + "\n"


def failure(reviews: Sequence[Review], output: str | None) -> Failure:
    """The reason has no word from the forge, since a prompt fences only the output and the findings."""
    causes = [*(["CI failed"] if output else []), *(["a reviewer requested changes"] if reviews else [])]
    remarks = [
        replace(remark, message=remark.message.replace("\0", "").strip()[:_REMARK_CHARACTERS])
        for review in reviews
        for remark in review.remarks
        if remark.message.strip()
    ]
    return Failure(f"On the pull request, {' and '.join(causes)}.", output, findings=tuple(remarks[:MAX_FINDINGS]))
