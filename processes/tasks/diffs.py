"""What a Task changed."""

from domain.setup.scope import Scope
from domain.tasks.state import Task
from processes.surroundings import Surroundings


class Diffs:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    async def of(self, task: Task, scope: Scope) -> str:
        """A unified diff: of the merge if there is one, otherwise of the work as its last turn left it."""
        taken = next((a.candidate for a in reversed(task.attempts) if a.candidate), None)
        if taken is None:
            return ""
        repository = await self._surroundings.repository(scope)
        if task.merge_commit and await repository.resolve(f"{task.merge_commit}^2") == task.attempt.end_commit:
            return await repository.diff(f"{task.merge_commit}^", task.merge_commit)
        return await repository.diff(taken.based_on, taken.tree)
