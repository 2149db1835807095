"""What all events of a Task have in common."""

from domain.log import Event


class TaskEvent(Event, frozen=True):
    pass
