"""harmonic run"""

import shutil
import subprocess
import sys
from pathlib import Path

from domain.errors import InvalidError, NeedsOperatorError
from ops.cli import tasks, terminal, workspaces
from ops.cli.service import ensure_running
from ops.cli.session import InWorkspace, Session
from ops.cli.task_options import Prompt, TaskOptions, read_prompt


def run(
    prompt: Prompt,
    /,
    *,
    workspace: InWorkspace = None,
    options: TaskOptions = TaskOptions(),
    session: Session = Session(),
) -> int:
    """Work on a prompt here and now, and follow it to its merge into the branch that you are on.

    It starts the service and adds this repository if need be. It exits with 0 if the Task is done.
    """
    fields = options.as_input() | {"prompt": read_prompt(prompt), "draft": not options.after}
    root = None if workspace else _git("rev-parse", "--show-toplevel")
    if not (workspace or root):
        raise InvalidError(f"{Path.cwd()} is not in a git repository. Go into one, or name a --workspace.")
    ensure_running(session)
    if root:
        fields["baseBranch"] = options.base or _git("branch", "--show-current")
        here = session.here()
        workspace = here["name"] if here and here["path"] == root else None
    query = "query($w: String, $harness: String) { chosenHarness(workspace: $w, harness: $harness) }"
    session.client.ask(query, w=workspace, harness=options.harness)
    workspace = workspace or workspaces.register(session, Path.cwd())["name"]
    task = tasks.create(session, workspace=workspace, **fields)
    if not options.after:
        task = tasks.send(session, "runTask", task["id"])
    if not session.json:
        print(terminal.paint(f"Task {task['id']}: {task['title']}", "strong"))
        if task["waitingOn"] and "about to start" not in task["waitingOn"]:
            print(terminal.paint(task["waitingOn"], "waiting"))
    try:
        return tasks.finish(session, task["id"], quiet=session.json)
    except KeyboardInterrupt:
        again, stop = f"harmonic task log {task['id']} --follow", f"harmonic task cancel {task['id']}"
        print(f"\nTask {task['id']} goes on. Watch it with `{again}`, or stop it with `{stop}`.", file=sys.stderr)
        raise


def _git(*arguments: str) -> str | None:
    if not shutil.which("git"):
        raise NeedsOperatorError("git is not on the PATH. Install it.")
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace")
    return done.stdout.removesuffix("\n") or None
