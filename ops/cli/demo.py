"""harmonic demo"""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from ops import background
from ops.cli import terminal
from ops.cli.follow import AT_REST, ROW, Printer
from ops.cli.session import Session
from ops.cli.task_view import WHOLE, plain
from ops.data_dir import DataDir
from ops.demo import busy_day, story
from ops.demo.stage import Stage, git, make_repository, scripted_agent


def demo(
    *,
    keep: Annotated[bool, Parameter(help="Leave it running, and open its board.")] = False,
    session: Session = Session(),
) -> int:
    """Run a few Tasks through the real pipeline, on a scratch repository, with a scripted agent.

    It has a data directory of its own, and touches nothing of yours.
    """
    scratch = Path(tempfile.mkdtemp(prefix="harmonic-demo-")).resolve()
    kept = False
    try:
        _say(session, "The agent in this demo is scripted: no model is called. Postgres, git and the checks are real.")
        repository = make_repository(scratch / "shop", story.FILES)
        (repository / "NOTES.md").write_text(story.OWN_EDIT)
        stage = Stage(scratch / "data", scripted_agent(scratch / "script.json", [*busy_day.rules(), *story.RULES]))
        shop = stage.add_workspace(repository, [sys.executable, "-B", "-m", "unittest"])
        if keep:
            busy_day.set_prices(stage)
        tasks = _play(session, stage, shop)
        _say(session, "\nThe branch now:")
        _say(session, git(repository, "log", "--graph", "--format=%h %s").rstrip(), "plain")
        untouched = (repository / "NOTES.md").read_text() == story.OWN_EDIT
        _say(
            session, f"\nAn uncommitted edit in the checkout was {'left as it was' if untouched else 'lost'}.", "plain"
        )
        result = {"agent": "scripted", "tasks": [plain(task) for task in tasks]}
        session.show(result | (_invite(session, stage, shop) if keep else {}), "")
        kept = keep
        return 0 if untouched and all(task["state"] == "DONE" for task in tasks) else 1
    finally:
        if not kept:
            background.stop(DataDir(scratch / "data"))
            shutil.rmtree(scratch)


def _play(session: Session, stage: Stage, shop: str) -> list[Any]:
    discount = stage.add_task(shop, story.DISCOUNT)
    titles = {
        discount: story.DISCOUNT,
        stage.add_task(shop, story.README): story.README,
        stage.add_task(shop, story.RECEIPT, blockers=[discount]): f"{story.RECEIPT} (after Task {discount})",
    }
    tasks = []
    for task_id, title in titles.items():
        _say(session, f"\nTask {task_id}: {title}")
        printer = Printer(task_id)
        for row in stage.client.subscribe(f"subscription {{ timeline(taskId: {task_id}) {{ {ROW} }} }}"):
            if not session.json:
                printer.row(stage.client, row)
            if row["state"] in AT_REST:
                break
        tasks.append(stage.client.ask(f"{{ task(id: {task_id}) {{ {WHOLE} }} }}"))
        if tasks[-1]["state"] != "DONE":
            break
    return tasks


def _invite(session: Session, stage: Stage, shop: str) -> dict[str, str]:
    _say(session, "\nFilling the board with more scripted Tasks. Their token counts and prices are made up.")
    busy_day.fill(stage, shop)
    link, place = stage.client.ask("mutation { createSignInLink }"), str(stage.data_dir.path)
    _say(session, f"\nIt is still running. Open {link}", "plain")
    _say(session, f"or: export HARMONIC_DATA_DIR={shlex.quote(place)}; harmonic task list; harmonic stop", "plain")
    if not session.json and sys.stdout.isatty():
        import webbrowser

        webbrowser.open(link)
    return {"url": stage.running.url, "signIn": link, "dataDir": place}


def _say(session: Session, text: str, tone: str = "strong") -> None:
    if not session.json:
        print(terminal.paint(text, tone), flush=True)
