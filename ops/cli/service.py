"""Commands for the service itself."""

import gc
import os
import socket
from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

from domain.errors import UnavailableError
from domain.text import counted
from ops import background
from ops.cli import terminal
from ops.cli.session import Session

_STATUS_SECONDS = 10

Host = Annotated[str, Parameter(help="The address to listen on.")]
Port = Annotated[int, Parameter(env_var="HARMONIC_PORT", help="0 takes any free port.")]
AllowHost = Annotated[list[str] | None, Parameter(help="Another name that the service is reached by.")]
Notify = Annotated[
    str | None, Parameter(env_var="HARMONIC_NOTIFY", help="A URL that takes plain text by POST, for what needs you.")
]
DatabaseUrl = Annotated[
    str | None, Parameter(env_var="HARMONIC_DATABASE_URL", help="A Postgres to use instead of the embedded one.")
]


def serve(
    *,
    host: Host = "127.0.0.1",
    port: Port = 4700,
    database_url: DatabaseUrl = None,
    allow_host: AllowHost = None,
    notify: Notify = None,
    session: Session = Session(),
) -> None:
    """Run the service in the foreground."""
    gc.disable()  # Until it is ready: loading makes many objects and little garbage.
    from ops.serve import serve as run

    def ready(url: str) -> None:
        session.show({"pid": os.getpid(), "url": url}, f"Harmonic is ready at {url}, on {session.directory.path}.")

    run(session.directory, host, port, database_url, allow_host or [], notify, ready)


def start(
    *,
    host: Host = "127.0.0.1",
    port: Port = 4700,
    database_url: DatabaseUrl = None,
    allow_host: AllowHost = None,
    notify: Notify = None,
    session: Session = Session(),
) -> None:
    """Start the service in the background."""
    options = [f"--host={host}", f"--port={port}", *(f"--allow-host={name}" for name in allow_host or ())]
    if notify:  # Its URL may be a credential, and a command line is public.
        os.environ["HARMONIC_NOTIFY"] = notify
    running = background.start(session.directory, options, database_url)
    session.show(asdict(running), f"Harmonic is running at {running.url}. Its log is {session.directory.log}.")


def ensure_running(session: Session) -> None:
    if not os.environ.get("HARMONIC_URL") and not session.directory.running():
        running = background.start(session.directory)
        if not session.json:
            print(terminal.paint(f"Started Harmonic at {running.url}. `harmonic stop` stops it.", "quiet"))


def stop(*, session: Session = Session()) -> None:
    """Stop the service. Running Tasks go on at the next start."""
    stopped = background.stop(session.directory)
    session.show({"stopped": bool(stopped)}, "Stopped." if stopped else "Harmonic was not running.")


def status(*, session: Session = Session()) -> int:
    """Say whether the service runs, and whether it is well. Exits with 1 if not."""
    socket.setdefaulttimeout(_STATUS_SECONDS)  # A service that is stuck still accepts connections.
    try:
        processes = session.client.ask("{ processes { name position error } }")
    except UnavailableError as error:
        session.show({"running": False}, str(error))
        return 1
    running, position = session.directory.running(), session.client.ask("{ position }")
    failing = [terminal.paint(f"{p['name']} is failing: {p['error']}", "bad") for p in processes if p["error"]]
    facts = {"running": True, "url": session.client.url, "pid": running and running.pid, "position": position}
    summary = f"Harmonic is running at {session.client.url}. The log is at position {position}."
    session.show(facts | {"processes": processes}, terminal.lines([summary, *failing]))
    return 1 if failing else 0


def open_console(
    *,
    print_only: Annotated[bool, Parameter(name="--print", help="Only print the link.")] = False,
    session: Session = Session(),
) -> None:
    """Sign a browser in, with a link that works once."""
    import webbrowser

    ensure_running(session)
    url = session.client.ask("mutation { createSignInLink }")
    session.show({"url": url}, f"This link signs one browser in, within two minutes:\n{url}")
    if not (print_only or session.json) and os.isatty(1):
        webbrowser.open(url)


def rebuild(*, database_url: DatabaseUrl = None, session: Session = Session()) -> None:
    """Drop every projection and fold it again from the log. The service may be running or stopped."""
    if os.environ.get("HARMONIC_URL") or session.directory.held or not session.directory.inspect():
        events = session.client.ask("mutation { rebuild }")
    else:
        import asyncio

        from ops.wiring.stores import stores

        async def offline() -> int:
            async with stores(session.directory, database_url) as opened:
                return await opened.views.rebuild()

        events = asyncio.run(offline())
    session.show({"events": events}, f"Rebuilt every projection from {counted(events, 'event')}.")
