"""Routing Labels: a label on a mirrored ticket decides which agent works on it."""

from domain.errors import NeedsOperatorError
from domain.setup.scope import Installed, Scope
from domain.setup.settings import HARNESS, MODEL, ROUTES, Pair, Route
from domain.tasks.state import Task


def matching(task: Task, scope: Scope) -> Route | None:
    """The first in the list that the ticket carries, whether or not it applies."""
    if task.ticket is None or not task.ticket.labels:
        return None
    labels = {label.casefold() for label in task.ticket.labels}
    return next((route for route in scope[ROUTES] if route.name.casefold() in labels), None)


def overridden(task: Task) -> bool:
    """A label is all or nothing: a Harness or a Model set on the ticket puts it aside."""
    return HARNESS.key in task.pins or MODEL.key in task.pins


def applying(task: Task, scope: Scope) -> Route | None:
    return None if overridden(task) else matching(task, scope)


def choose(task: Task, scope: Scope, installed: Installed) -> Pair:
    if route := applying(task, scope):
        if route.harness not in scope.harnesses:
            raise NeedsOperatorError(
                f"The label {route.name!r} routes to Harness {route.harness!r}, which is not configured. "
                f"Add it, change the route, or `harmonic task edit {task.id} --harness NAME`."
            )
        scope = Scope(scope.setup, task.workspace, {HARNESS.key: route.harness, MODEL.key: route.model})
    harness = scope.choose_harness(installed)
    return Pair(harness, scope[MODEL] or scope.harness(harness).default_model)
