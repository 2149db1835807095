"""The entry point. A command's module is loaded only when it is the one asked for."""

import atexit
import gc
import os
import sys
from typing import NoReturn

from cyclopts import App, CycloptsError, Group, Parameter

from domain.errors import HarmonicError
from ops.cli.session import UsageError
from ops.cli.terminal import safe

COMMANDS = {
    "Work": {
        "run": ("run:run", "Work on a prompt in this repository, and follow it to its merge."),
        "task": ("tasks:app", "Write, follow and direct Tasks."),
        "epic": ("epics:app", "Tasks that are verified and merged together."),
        "chat": ("conversations:app", "Talk with an agent in a Workspace."),
        "agent": ("agent:agent", "Harmonic's own coding agent, for local models and API keys."),
        "team": ("teams:app", "Declared groups of agents, with plans, receipts and memory."),
        "inbox": ("inbox:inbox", "Show what needs you."),
        "pause": ("config:pause", "Turn the master switch off: no Task starts by itself."),
        "resume": ("config:resume", "Turn the master switch on."),
    },
    "Set-up": {
        "workspace": ("workspaces:app", "The repositories that Harmonic works on."),
        "harness": ("harnesses:app", "The agents that it can run."),
        "check": ("checks:app", "What must pass before a merge."),
        "critic": ("critics:app", "Agents that review the work before a merge."),
        "prompt": ("prompts:app", "What Harmonic says to agents."),
        "tracker": ("trackers:app", "Where a Workspace's issues come from."),
        "forge": ("forges:app", "Where a Workspace's code is hosted, and its pull requests."),
        "route": ("routes:app", "Labels that choose a ticket's Harness and Model."),
        "secret": ("secrets:app", "Credentials that Harmonic keeps, encrypted."),
        "channel": ("channels:app", "Where notifications go."),
        "key": ("keys:app", "API keys."),
        "password": ("keys:password", "The operator's password for the console."),
        "config": ("config:app", "Settings, globally or for a Workspace."),
    },
    "Record": {
        "events": ("events:events", "Print the log."),
        "replay": ("replay:replay", "Step through a Task, or a stretch of time."),
        "why": ("replay:why", "Follow the causes behind a Task's present state."),
        "audit": ("audit:app", "Show that nobody changed the record."),
        "export": ("exports:export", "Write a Task's record to a file, with secrets redacted."),
        "exports": ("exports:app", "Exports and their Destinations."),
        "stats": ("stats:stats", "Show cost, merges and pass rates."),
        "rebuild": ("service:rebuild", "Drop every projection and fold it again from the log."),
    },
    "Service": {
        "serve": ("service:serve", "Run the service in the foreground."),
        "start": ("service:start", "Start the service in the background."),
        "stop": ("service:stop", "Stop it. Running Tasks go on at the next start."),
        "status": ("service:status", "Say whether it runs, and whether it is well."),
        "doctor": ("doctor:doctor", "Show which agents are installed and signed in, and how to fix the rest."),
        "jobs": ("jobs:app", "Scheduled Jobs."),
        "open": ("service:open_console", "Sign a browser in."),
        "demo": ("demo:demo", "Run a few Tasks on a scratch repository, with a scripted agent."),
        "completion": ("completion:completion", "Print the completion script for a shell."),
    },
}


def _version() -> str:
    from importlib.metadata import version

    return version("harmonic-fleet")


def build() -> App:
    app = App(
        name="harmonic",
        help="Run coding agents on your tickets, check their work, merge it, and keep the record.",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for order, (title, commands) in enumerate(COMMANDS.items()):
        group = Group(title, sort_key=order)
        for place, (name, (target, summary)) in enumerate(commands.items()):
            app.command(f"ops.cli.{target}", name=name, help=summary, group=group, sort_key=place)
    return app


def _hoisted(words: list[str]) -> list[str]:
    """Options that every command takes may also come before it."""
    count = 0
    while count < len(words) and words[count].partition("=")[0] in ("--json", "--data-dir"):
        count += 2 if words[count] == "--data-dir" else 1
    end = words.index("--") if "--" in words else len(words)
    return [*words[count:end], *words[:count], *words[end:]]


def _fail(message: object, code: int) -> NoReturn:
    print("harmonic:", safe(" ".join(str(message).split())), file=sys.stderr)
    sys.exit(code)


def main() -> None:
    atexit.register(gc.freeze)  # Spares the last collection, a tenth of a quick command's time.
    try:
        sys.exit(build()(_hoisted(sys.argv[1:]), print_error=False, exit_on_error=False))
    except (CycloptsError, UsageError) as error:
        _fail(f"{error} See --help.", 2)
    except HarmonicError as error:
        _fail(error, 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}. Check that path.", 1)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
