"""The tools of a Task's agent. Its key says which Task that is, so no tool that writes takes an id."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType

from api.graphql.context import Context
from api.mcp.tool import Arguments, Listing, read_task, read_tasks, tool
from domain.tasks import agent_tools
from domain.tasks.commands import Draft
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from domain.trackers.mirror import unvouched
from processes.agent_requests import DraftRequest
from processes.requests import Request


class _Finish(Arguments, frozen=True):
    summary: Annotated[str, Meta(description="What you changed, and how you know that it works.")]


class _Escalate(Arguments, frozen=True):
    reason: Annotated[str, Meta(description="What stops you, and what a person could do about it.")]


class _Which(Arguments, frozen=True):
    id: Annotated[int, Meta(description="Leave it out for your own Task.")] | UnsetType = UNSET


class _Write(Arguments, frozen=True):
    prompt: Annotated[str, Meta(description="The work, for a reader who has not seen this conversation.")]
    title: str | UnsetType = UNSET


async def own(context: Context) -> tuple[Task, Request]:
    caller, journal = context.caller, context.backend.journal
    assert caller and caller.task_id
    return await journal.load(TASK, caller.task_id), Request(journal, caller.actor)


async def screened(context: Context, card: dict[str, Any]) -> dict[str, Any]:
    """Anyone may open or edit an issue, so its words reach no agent until an Attempt has checked who wrote them."""
    task = await context.backend.journal.load(TASK, card["id"])
    if not unvouched(task) and card["title"] == task.title and card.get("prompt", task.prompt) == task.prompt:
        return card
    return card | dict.fromkeys(card.keys() & {"title", "prompt"}, "Withheld until it is known who wrote it.")


@tool(_Finish)
async def finish_task(context: Context, given: _Finish) -> str:
    """Say that your Task's work is complete. Commit first. Harmonic checks the work once your turn ends."""
    task, request = await own(context)
    await context.backend.tasks.decide(request, task.id, agent_tools.finish, given.summary)
    return "Recorded. End your turn now, so that the checks can run."


@tool(_Escalate)
async def escalate_task(context: Context, given: _Escalate) -> str:
    """Hand your Task to a person, when you cannot go on without a decision, access or information.
    You are stopped, and your work so far is kept."""
    task, request = await own(context)
    await context.backend.tasks.decide(request, task.id, agent_tools.escalate, given.reason)
    return "A person will look at it. End your turn now."


@tool(_Which, reads=True)
async def get_task(context: Context, given: _Which) -> Any:
    """Read your Task, or another of its Workspace: the prompt, the state, and how earlier Attempts ended."""
    task, _ = await own(context)
    return await screened(context, await read_task(context, task.id if given.id is UNSET else given.id, task.workspace))


@tool(Listing, reads=True)
async def list_tasks(context: Context, given: Listing) -> Any:
    """List the Tasks of your Workspace, oldest first."""
    task, _ = await own(context)
    page = await read_tasks(context, given, task.workspace)
    return page | {"tasks": [await screened(context, card) for card in page["tasks"]]}


@tool(_Write)
async def create_task(context: Context, given: _Write) -> Any:
    """Write down work that you noticed and that is not part of your Task. It becomes a draft in your Workspace,
    and runs only if a person queues it."""
    task, request = await own(context)
    bounded = DraftRequest(request.journal, request.actor, author=task.id)
    written = Draft(pins={}, prompt=given.prompt, title=given.title or None)
    created = await context.backend.tasks.create(bounded, task.workspace, written, draft=True)
    return await read_task(context, created, task.workspace)


TOOLS = (finish_task, escalate_task, get_task, list_tasks, create_task)
