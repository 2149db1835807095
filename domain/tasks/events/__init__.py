"""Everything that can happen to a Task. A module is named for the first word of its topics."""

from domain.tasks.events.attempt import *  # noqa: F403
from domain.tasks.events.base import TaskEvent as TaskEvent
from domain.tasks.events.contest import *  # noqa: F403
from domain.tasks.events.epic import *  # noqa: F403
from domain.tasks.events.git import *  # noqa: F403
from domain.tasks.events.merge import *  # noqa: F403
from domain.tasks.events.message import *  # noqa: F403
from domain.tasks.events.proposal import *  # noqa: F403
from domain.tasks.events.task import *  # noqa: F403
from domain.tasks.events.ticket import *  # noqa: F403
