"""What an agent can say about its own Task."""

from domain.log import Events
from domain.tasks import events as e
from domain.tasks.commands import require, valid_text
from domain.tasks.state import State, Task
from domain.text import one_line


def finish(task: Task, summary: str) -> Events:
    """The work is checked when the turn ends, as ever."""
    require(task, "finished", State.WORKING)
    return [e.FinishDeclared(one_line(summary, 2000))]


def escalate(task: Task, reason: str) -> Events:
    require(task, "escalated", State.WORKING)
    return [e.TaskEscalated(f"The agent asks for a person: {one_line(valid_text('A reason', reason), 2000)}")]
