"""harmonic chat"""

from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from ops.cli import terminal
from ops.cli.chat_terminal import converse
from ops.cli.chat_turns import STANDING, SUMMARY, TURN, Follower, load, request_lines, send
from ops.cli.session import InWorkspace, Session, UsageError
from ops.cli.task_options import read_prompt

app = App(name="chat", help="Talk with an agent in a Workspace's own directory. Nothing is queued, verified or merged.")

ASKING = 3
"""The exit code of a turn that waits for permission."""

Harness = Annotated[str | None, Parameter(help="The agent to talk to.")]
Model = Annotated[str | None, Parameter(help="The Model to ask it for.")]
Message = Annotated[str, Parameter(help="What to say. `-` reads it from standard input.")]
NoWait = Annotated[bool, Parameter(help="Return at once, and leave the turn running.")]

_TONES = {"WORKING": "busy", "ASKING": "waiting", "ENDED": "quiet"}


@app.default
def talk(
    *,
    resume: Annotated[int | None, Parameter(help="Go on with this Conversation.")] = None,
    workspace: InWorkspace = None,
    harness: Harness = None,
    model: Model = None,
    session: Session = Session(),
) -> None:
    """Talk with an agent in a Workspace's own directory. Nothing is queued, verified or merged."""
    if session.json:
        raise UsageError("A chat in the terminal prints no JSON. Use `harmonic chat start` and `say`.")
    if resume is None:
        chat = send(session, "startConversation", workspace=session.workspace(workspace), harness=harness, model=model)
    elif workspace or harness or model:
        raise UsageError("A Conversation keeps its Workspace, Harness and Model, so give --resume alone.")
    else:
        chat = load(session, resume)
    converse(session, chat)


@app.command
def start(
    message: Annotated[str | None, Parameter(help="The first message. `-` reads it from standard input.")] = None,
    /,
    *,
    workspace: InWorkspace = None,
    harness: Harness = None,
    model: Model = None,
    title: Annotated[str | None, Parameter(help="Unless given, the first message's first line.")] = None,
    no_wait: NoWait = False,
    session: Session = Session(),
) -> int:
    """Start a Conversation. With a message, it goes on as `say` does."""
    route: dict[str, Any] = {"workspace": session.workspace(workspace), "harness": harness, "model": model}
    chat = send(session, "startConversation", **route, title=title, text=message and read_prompt(message))
    if not (session.json or no_wait or message is None):
        print(_heading(chat))
    return _follow(session, chat, no_wait or message is None)


@app.command
def say(id: int, message: Message, /, *, no_wait: NoWait = False, session: Session = Session()) -> int:
    """Send a message and print the reply. Exits with 0 if the turn finished, 3 if it waits for permission, else 1."""
    return _follow(session, send(session, "sayInConversation", id=id, text=read_prompt(message)), no_wait)


@app.command
def answer(
    id: int,
    decision: Annotated[
        Literal["deny", "once", "conversation", "rule"],
        Parameter(help="`conversation` and `rule` allow its kind from now on: here, or in the whole Workspace."),
    ],
    /,
    *,
    request: Annotated[str | None, Parameter(help="Refuse, unless this is the request that waits.")] = None,
    no_wait: NoWait = False,
    session: Session = Session(),
) -> int:
    """Answer a permission request, and follow the rest of the turn as `say` does."""
    request = request or (load(session, id, "request { id }")["request"] or {"id": ""})["id"]
    chat = send(session, "answerConversation", id=id, decision=decision.upper(), requestId=request)
    return _follow(session, chat, no_wait, after=request)


@app.command
def interrupt(id: int, /, *, session: Session = Session()) -> None:
    """Cut the running turn short. The Conversation goes on."""
    _settle(session, send(session, "interruptConversation", id=id))


@app.command
def end(id: int, /, *, session: Session = Session()) -> None:
    """End a Conversation, and stop its agent. It can still be read."""
    _settle(session, send(session, "endConversation", id=id))


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """List Conversations, newest first, in every Workspace unless you name one."""
    query = f"""query($workspace: String, $after: String) {{
        conversations(workspace: $workspace, first: 200, after: $after) {{
            nodes {{ {SUMMARY} }} pageInfo {{ hasNextPage endCursor }}
        }}
    }}"""
    chats = list(session.client.nodes(query, workspace=workspace))
    rows = [(c["id"], _state(c), c["workspace"], c["harness"], c["turnCount"], _cost(c), c["title"]) for c in chats]
    header = ("ID", "STATE", "WORKSPACE", "HARNESS", "TURNS", "COST", "TITLE")
    session.show(chats, terminal.table(header, rows) if chats else "No Conversations. Start one with `harmonic chat`.")


@app.command
def show(id: int, /, *, session: Session = Session()) -> None:
    """Print what was said, and the permission request that waits, if any."""
    chat = load(session, id, f"{STANDING} turns {{ {TURN} }}")
    lines: list[str] = [_heading(chat)]
    for turn in chat["turns"]:
        lines += ["", terminal.paint(f"> {turn['said']}", "strong"), *filter(None, [turn["reply"]])]
        if turn["reason"]:
            lines.append(terminal.paint(turn["reason"], "bad" if turn["outcome"] == "failed" else "quiet"))
    session.show(chat, terminal.lines([*lines, *_asking(chat)]))


@app.command
def to_task(
    id: int,
    prompt: Annotated[str | None, Parameter(help="What to do. Unless given, what was agreed on.")] = None,
    /,
    *,
    title: str | None = None,
    draft: Annotated[bool, Parameter(help="Do not queue it yet.")] = False,
    session: Session = Session(),
) -> None:
    """Write a Task that is told the Conversation, on the same Harness and Model."""
    written = {"prompt": prompt and read_prompt(prompt), "title": title, "draft": draft}
    task = send(session, "conversationToTask", "id title state workspace", id=id, **written)
    session.show(task, f"Task {task['id']}: {task['title']}")


@app.command
def rules(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """List what agents may do without asking, in every Workspace unless you name one."""
    found = session.client.ask("query($w: String) { permissionRules(workspace: $w) { workspace kind } }", w=workspace)
    table = terminal.table(("WORKSPACE", "ALLOWS"), [(rule["workspace"], rule["kind"]) for rule in found])
    session.show(found, table if found else "No permission rules.")


@app.command
def revoke(kind: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Revoke a Workspace's rule for read, edit, execute or fetch."""
    name = session.workspace(workspace)
    left = send(session, "revokePermissionRule", "workspace kind", workspace=name, kind=kind)
    session.show(left, f"Agents in {name} ask again before they {kind}.")


def _follow(session: Session, chat: Any, no_wait: bool, after: str | None = None) -> int:
    if no_wait:
        session.show(chat, _heading(chat))
        return 0
    chat = Follower(session, chat, after).follow()
    session.show(chat, terminal.lines(_asking(chat)))
    return ASKING if chat["request"] else int(chat["turns"][-1]["outcome"] != "finished")


def _settle(session: Session, chat: Any) -> None:
    if chat["state"] == "WORKING":
        chat = Follower(session, chat, quiet=True).follow()
    session.show(chat, _heading(chat))


def _asking(chat: Any) -> list[str]:
    if not (request := chat["request"]):
        return []
    choices = "deny|once|conversation" + "|rule" * request["canBeRule"]
    return [request_lines(request), f"Answer with `harmonic chat answer {chat['id']} {choices}`."]


def _heading(chat: Any) -> terminal.Styled:
    name = terminal.paint(f"Conversation {chat['id']}" + (f": {chat['title']}" if chat["title"] else ""), "strong")
    facts = [chat["workspace"], chat["harness"], chat["model"], _cost(chat), *(f"Task {n}" for n in chat["tasks"])]
    return terminal.Styled(f"{name}  {_state(chat)}  {terminal.paint(' · '.join(filter(None, facts)), 'quiet')}")


def _state(chat: Any) -> terminal.Styled:
    return terminal.paint(chat["state"].lower(), _TONES.get(chat["state"], "plain"))


def _cost(chat: Any) -> str:
    cost = chat["cost"]
    return "cost unknown" if cost["dollars"] is None else f"${cost['dollars']:,.2f}" + "+" * (not cost["complete"])
