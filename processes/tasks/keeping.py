"""Where a Task's work stays when it is not merged."""

from itertools import count

from adapters.git.repository import Repository
from domain.log import Event
from domain.tasks import events as e
from domain.tasks.state import Task


async def set_aside(repository: Repository, task: Task, commit: str) -> None:
    """For work that the Task's branch cannot hold. `newly_aside` names it."""
    await repository.git("update-ref", _ref(task, len(await _aside(repository, task)) + 1), commit, "")


async def newly_aside(repository: Repository, task: Task) -> list[Event]:
    return [e.WorkKept(ref) for ref in await _aside(repository, task) if ref not in task.kept_refs]


async def retire_branch(repository: Repository, branch: str, base: str) -> Event:
    """Delete a Task's branch if the base has all of it and nobody has it checked out."""
    if tip := await repository.tip(branch):
        base_tip = await repository.tip(base)
        if not (base_tip and await repository.contains(base_tip, tip)) or await repository.checkout_of(branch):
            return e.WorkKept(f"refs/heads/{branch}")
        await repository.delete_branch(branch, tip)
    return e.BranchDeleted(branch)


async def _aside(repository: Repository, task: Task) -> list[str]:
    refs = []
    for number in count(1):
        if not await repository.resolve(ref := _ref(task, number)):
            break
        refs.append(ref)
    return refs


def _ref(task: Task, number: int) -> str:
    # The time tells it from a Task of the same number in an earlier data directory.
    return f"refs/harmonic/task-{task.id}/{task.created_at:%Y%m%d-%H%M%S}-{number}"
