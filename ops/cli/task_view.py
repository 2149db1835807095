"""Fetching a Task, and showing it to a person."""

from typing import Annotated, Any

from cyclopts import Parameter

from domain.errors import NotFoundError
from domain.text import one_line
from ops.cli import terminal
from ops.cli.session import Session

Id = Annotated[int, Parameter(name="ID", help="The Task's number.")]

COST = "cost { dollars complete gaps tokens { input output cacheRead cacheWrite total } }"
CARD = "id title state workspace priority harness model waitingOn cost { dollars complete } memberOf"
CARD += " ticket { ref url labels } epic { ref members }"
WHOLE = f"""{CARD} prompt isolation baseBranch blockers branch worktree keptRefs mergeCommit verified
    createdAt updatedAt parent entrants winner revertedBy pullRequest routingLabel {{ label applied }}
    {COST} budget {{ dollars tokens problem }}
    steers {{ number text sentAt deliveredAt }} files {{ name size sha256 }}
    attempts {{
        number outcome harness model failure startedAt endedAt startCommit endCommit waived {COST}
        findings {{ file line message }}
        checks {{ name passed summary seconds verdict error findings {{ file line message }} output {{ name }} {COST} }}
    }}"""


def fetch(session: Session, task_id: int, fields: str = WHOLE) -> Any:
    task = session.client.ask(f"query($id: Int!) {{ task(id: $id) {{ {fields} }} }}", id=task_id)
    if task is None:
        raise NotFoundError(f"There is no Task {task_id}. `harmonic task list` shows those there are.")
    return task


def send(session: Session, mutation: str, task_id: int, **arguments: tuple[str, Any]) -> Any:
    """Send a mutation that takes a Task's id. Each further argument comes as its GraphQL type and its value."""
    declared = "".join(f", ${name}: {kind}" for name, (kind, _) in arguments.items())
    passed = "".join(f", {name}: ${name}" for name in arguments)
    query = f"mutation($id: Int!{declared}) {{ {mutation}(id: $id{passed}) {{ {CARD} }} }}"
    return session.client.ask(query, id=task_id, **{name: value for name, (_, value) in arguments.items()})


def report(session: Session, task: Any) -> None:
    session.show(plain(task), summary(task))


def plain(task: Any) -> Any:
    """GraphQL spells its enums in capitals. Everywhere else they are words."""
    return task | {key: task[key].lower() for key in ("state", "priority", "isolation") if key in task}


def state(task: Any) -> terminal.Styled:
    return terminal.paint(task["state"].lower(), terminal.STATE_TONES.get(task["state"], "plain"))


def summary(task: Any) -> str:
    waiting = f" {task['waitingOn']}" if task["waitingOn"] else ""
    return f"{'Epic' if task['epic'] else 'Task'} {task['id']} is {task['state'].lower()}.{waiting}"


def money(cost: Any) -> str:
    if cost["dollars"] is None:
        return "incomplete"
    digits = 4 if cost["dollars"] < 0.01 else 2
    return f"${cost['dollars']:,.{digits}f}" + ("" if cost["complete"] else "+") if cost["dollars"] else ""


def cards(tasks: list[Any]) -> terminal.Styled:
    rows = [
        (
            t["id"],
            state(t),
            t["workspace"],
            money(t["cost"]),
            one_line(t["title"], 60),
            one_line(t["waitingOn"] or "", 70),
        )
        for t in tasks
    ]
    return terminal.table(("ID", "STATE", "WORKSPACE", "COST", "TITLE", "WAITING ON"), rows)


def details(task: Any) -> terminal.Styled:
    merge = task["mergeCommit"] and f"{task['mergeCommit'][:12]}{'' if task['verified'] else ' (unverified)'}"
    label = task["routingLabel"]
    facts = {
        "State": state(task),
        "Waiting on": task["waitingOn"],
        "Workspace": f"{task['workspace']}, {task['isolation'].lower()} mode, base {task['baseBranch']}",
        "Agent": ", ".join(filter(None, (task["harness"], task["model"]))),
        "Route": label
        and (
            f"routed by {label['label']}"
            if label["applied"]
            else f"set on this Ticket, so {label['label']} is not applied"
        ),
        "Issue": task["ticket"] and f"{task['ticket']['ref']} {task['ticket']['url']}",
        "Epic": task["memberOf"] and f"#{task['memberOf']}",
        "Pull request": task["pullRequest"],
        "Priority": task["priority"].lower(),
        "After": ", ".join(f"#{blocker}" for blocker in task["blockers"]),
        "Branch": task["branch"],
        "Worktree": task["worktree"],
        "Kept at": ", ".join(task["keptRefs"]),
        "Merge": merge,
        "Entrants": ", ".join(f"#{n}{' (winner)' * (n == task['winner'])}" for n in task["entrants"]),
        "Cost": _spent(task["cost"]),
        "Budget": task["budget"]["problem"],
    }
    for steer in task["steers"]:
        facts[f"Steer {steer['number']}"] = (
            f"{'delivered' if steer['deliveredAt'] else 'waiting'}: {one_line(steer['text'], 80)}"
        )
    for attempt in task["attempts"]:
        facts[f"Attempt {attempt['number']}"] = ": ".join(filter(None, (attempt["outcome"], attempt["failure"])))
    table = terminal.table(None, [(terminal.paint(name, "quiet"), value) for name, value in facts.items() if value])
    return terminal.lines([terminal.paint(f"#{task['id']} {task['title']}", "strong"), table, "", task["prompt"]])


def _spent(cost: Any) -> str:
    tokens = f"{cost['tokens']['total']:,.0f} tokens" if cost["tokens"]["total"] else ""
    return ", ".join(filter(None, (money(cost), tokens, *cost["gaps"])))
