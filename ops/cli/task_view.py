"""Fetching a Task, and showing it to a person."""

from typing import Any

from domain.errors import NotFoundError
from domain.text import one_line
from ops.cli import terminal
from ops.cli.session import Session

CARD = "id title state workspace priority harness model waitingOn"
WHOLE = f"""{CARD} prompt isolation baseBranch blockers branch worktree keptRefs mergeCommit verified
    createdAt updatedAt files {{ name size sha256 }}
    attempts {{
        number outcome harness model failure startedAt endedAt startCommit endCommit
        checks {{ name passed summary seconds output {{ name }} }}
    }}"""


def fetch(session: Session, task_id: int, fields: str = WHOLE) -> Any:
    task = session.client.ask(f"query($id: Int!) {{ task(id: $id) {{ {fields} }} }}", id=task_id)
    if task is None:
        raise NotFoundError(f"There is no Task {task_id}. `harmonic task list` shows those there are.")
    return task


def plain(task: Any) -> Any:
    """GraphQL spells its enums in capitals. Everywhere else they are words."""
    return task | {key: task[key].lower() for key in ("state", "priority", "isolation") if key in task}


def state(task: Any) -> terminal.Styled:
    return terminal.paint(task["state"].lower(), terminal.STATE_TONES.get(task["state"], "plain"))


def summary(task: Any) -> str:
    waiting = f" {task['waitingOn']}" if task["waitingOn"] else ""
    return f"Task {task['id']} is {task['state'].lower()}.{waiting}"


def cards(tasks: list[Any]) -> terminal.Styled:
    rows = [
        (t["id"], state(t), t["workspace"], one_line(t["title"], 60), one_line(t["waitingOn"] or "", 70)) for t in tasks
    ]
    return terminal.table(("ID", "STATE", "WORKSPACE", "TITLE", "WAITING ON"), rows)


def details(task: Any) -> terminal.Styled:
    merge = task["mergeCommit"] and f"{task['mergeCommit'][:12]}{'' if task['verified'] else ' (unverified)'}"
    facts = {
        "State": state(task),
        "Waiting on": task["waitingOn"],
        "Workspace": f"{task['workspace']}, {task['isolation'].lower()} mode, base {task['baseBranch']}",
        "Agent": ", ".join(filter(None, (task["harness"], task["model"]))),
        "Priority": task["priority"].lower(),
        "After": ", ".join(f"#{blocker}" for blocker in task["blockers"]),
        "Branch": task["branch"],
        "Worktree": task["worktree"],
        "Kept at": ", ".join(task["keptRefs"]),
        "Merge": merge,
    }
    for attempt in task["attempts"]:
        facts[f"Attempt {attempt['number']}"] = ": ".join(filter(None, (attempt["outcome"], attempt["failure"])))
    table = terminal.table(None, [(terminal.paint(name, "quiet"), value) for name, value in facts.items() if value])
    return terminal.lines([terminal.paint(f"#{task['id']} {task['title']}", "strong"), table, "", task["prompt"]])
