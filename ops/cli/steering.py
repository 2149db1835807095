"""harmonic task: the commands that direct a Task."""

import re
from typing import Annotated, Any

from cyclopts import App, Parameter

from ops.cli.session import Session, UsageError
from ops.cli.task_options import read_prompt
from ops.cli.task_view import Id, report, send

app = App(name="steering")

Text = Annotated[str, Parameter(help="`-` reads it from standard input.")]


@app.command
def steer(task_id: Id, text: Text, /, *, session: Session = Session()) -> None:
    """Send words to the agent: mid-turn if its Harness can, else with its next prompt."""
    report(session, send(session, "steerTask", task_id, text=("String!", read_prompt(text))))


@app.command
def pause(task_id: Id, /, *, session: Session = Session()) -> None:
    """Let the present step end, and keep the Session."""
    report(session, send(session, "pauseTask", task_id))


@app.command
def resume(task_id: Id, /, *, session: Session = Session()) -> None:
    """Go on in the same Attempt."""
    report(session, send(session, "resumeTask", task_id))


@app.command
def accept(task_id: Id, /, *, session: Session = Session()) -> None:
    """In review, merge. Escalated, override the step that failed and go on from the next."""
    report(session, send(session, "acceptTask", task_id))


@app.command
def reject(
    task_id: Id,
    reason: Text,
    /,
    *,
    comment: Annotated[list[str] | None, Parameter(help="FILE:LINE:TEXT, a remark on a line of the diff.")] = None,
    session: Session = Session(),
) -> None:
    """Send the work back. The reason and the comments go to the next Attempt."""
    comments = ("[CommentInput!]", [_comment(text) for text in comment or ()])
    report(session, send(session, "rejectTask", task_id, reason=("String!", read_prompt(reason)), comments=comments))


@app.command
def retry(
    task_id: Id,
    /,
    *,
    guidance: Annotated[str | None, Parameter(help="Added to the prompt of the Attempts to come.")] = None,
    harness: Annotated[str | None, Parameter(help="Pin another Harness.")] = None,
    model: Annotated[str | None, Parameter(help="Pin another Model.")] = None,
    now: Annotated[bool, Parameter(help="Skip the queue.")] = False,
    keep_session: Annotated[bool, Parameter(help="Go on in the last Session, even if it has gone cold.")] = False,
    session: Session = Session(),
) -> None:
    """Queue a stopped Task again, with a fresh budget of Attempts."""
    texts = {
        name: ("String", value) for name, value in {"guidance": guidance, "harness": harness, "model": model}.items()
    }
    report(
        session,
        send(session, "retryTask", task_id, now=("Boolean!", now), keepSession=("Boolean!", keep_session), **texts),
    )


@app.command
def extend(
    task_id: Id, /, *, minutes: float = 0, dollars: float = 0, tokens: int = 0, session: Session = Session()
) -> None:
    """Add time or budget. A Task that a guardrail stopped goes on."""
    amounts: dict[str, Any] = {
        "minutes": ("Float!", minutes),
        "dollars": ("Float!", dollars),
        "tokens": ("Int!", tokens),
    }
    report(session, send(session, "extendTask", task_id, **amounts))


@app.command
def allow(task_id: Id, /, *, session: Session = Session()) -> None:
    """Let the agent use the tool that it is asking about."""
    report(session, send(session, "answerPermission", task_id, allow=("Boolean!", True)))


@app.command
def deny(task_id: Id, /, *, session: Session = Session()) -> None:
    """Refuse the agent the tool that it is asking about."""
    report(session, send(session, "answerPermission", task_id, allow=("Boolean!", False)))


@app.command
def pick(task_id: Id, entrant: int, /, *, session: Session = Session()) -> None:
    """Choose the entrant that a best-of-N Task merges."""
    report(session, send(session, "pickEntrant", task_id, entrant=("Int!", entrant)))


@app.command
def cancel(task_id: Id, /, *, session: Session = Session()) -> None:
    """Stop a Task. Work that was not merged stays under a ref."""
    report(session, send(session, "cancelTask", task_id))


@app.command
def close(task_id: Id, /, *, session: Session = Session()) -> None:
    """Stop a Task as no longer wanted."""
    report(session, send(session, "closeTask", task_id))


@app.command
def revert(task_id: Id, /, *, session: Session = Session()) -> None:
    """Queue a Task that undoes a done Task's merge."""
    report(session, send(session, "revertTask", task_id))


def _comment(text: str) -> dict[str, Any]:
    if not (parts := re.fullmatch(r"(.+?):(\d{1,9}):\s*(.+)", text, re.DOTALL)):
        raise UsageError(f"--comment takes FILE:LINE:TEXT, not {text!r}.")
    return {"file": parts[1], "line": int(parts[2]), "message": parts[3]}
