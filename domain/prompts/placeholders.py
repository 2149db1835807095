"""What can stand between braces."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Placeholder:
    """`material` was written by someone other than the operator. It is fenced wherever a text puts it."""

    help: str
    sample: str
    material: bool = False


_TASK = "Add a --dry-run option to the import command."
_BASE, _HEAD = "3f2a9c1", "b81e7d4"

EVERYWHERE = ("workspace", "branch", "baseBranch")

PLACEHOLDERS = {
    "workspace": Placeholder("The Workspace's name.", "shop"),
    "branch": Placeholder("The branch that the work is on.", "harmonic/task-12"),
    "baseBranch": Placeholder("The branch that the work merges into.", "main"),
    "prompt": Placeholder("The Task's prompt, as written.", _TASK),
    "ticketRef": Placeholder("The ticket's number or key.", "48"),
    "ticketUrl": Placeholder("The ticket's address, if it has one.", "https://tracker.example/shop/48"),
    "ticket": Placeholder(
        "The ticket's title and body.", "Import has no dry run\n\nShow what would change, and write nothing.", True
    ),
    "guidance": Placeholder("What the operator wrote when retrying.", "Reuse the validation in importer/rows.py."),
    "attempt": Placeholder("The number of the Attempt before this one.", "1"),
    "commits": Placeholder('The range of commits that it ended with, or "none".', f"{_BASE}..{_HEAD}"),
    "lastWords": Placeholder("The end of its agent's last message.", "I added the option and a test for it.", True),
    "failure": Placeholder("Why it failed, in one line.", "The check 'tests' failed with exit code 1.", True),
    "output": Placeholder(
        "What the failing command printed.", "FAILED tests/test_import.py::test_dry_run - assert 3 == 0", True
    ),
    "findings": Placeholder(
        "A Critic's findings, one a line.", "- importer/run.py:57: A dry run still writes the audit row.", True
    ),
    "reason": Placeholder("Why the operator rejected the work.", "The summary is hard to read."),
    "comments": Placeholder("The operator's comments, one a line.", "- importer/report.py:12: Print a table here."),
    "paths": Placeholder("The paths concerned, one a line.", "importer/run.py\ntests/test_import.py", True),
    "message": Placeholder("What the operator wrote.", "Keep the old option names working."),
    "sender": Placeholder("The Task whose agent wrote.", "Task 14"),
    "peerMessage": Placeholder("What that agent wrote.", "I am renaming importer/rows.py to records.py.", True),
    "epicRef": Placeholder("The Epic's number or key.", "40"),
    "epic": Placeholder("The Epic's title and body.", "Safer imports\n\nEvery import can be tried and undone.", True),
    "task": Placeholder("The Task's text.", _TASK, True),
    "amendments": Placeholder(
        "The operator's guidance and steers for that Task.", "Keep the old option names working.", True
    ),
    "base": Placeholder("The commit that the work started from.", _BASE),
    "head": Placeholder("The commit under review.", _HEAD),
    "entrants": Placeholder(
        "Each entrant's number, and the command that shows its work.",
        f"- Entrant 13: `git diff {_BASE} {_HEAD}`\n- Entrant 14: `git diff {_BASE} 09c5e6a`",
    ),
}
