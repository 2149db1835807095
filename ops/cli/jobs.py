"""harmonic jobs"""

from datetime import datetime

from cyclopts import App

from domain.errors import HarmonicError
from ops.cli import terminal
from ops.cli.session import Session

app = App(name="jobs", help="Scheduled Jobs.")

_FIELDS = "name title cron running nextRun lastRun lastOk lastResult"


def local(time: str | None) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}" if time else ""


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show each Scheduled Job, with its last and next run."""
    found = session.client.ask(f"{{ scheduledJobs {{ {_FIELDS} }} }}")
    rows = [
        (
            job["name"],
            local(job["nextRun"]),
            local(job["lastRun"]) or "never",
            "Running…" if job["running"] else job["lastResult"],
        )
        for job in found
    ]
    session.show(found, terminal.table(("NAME", "NEXT RUN", "LAST RUN", "RESULT"), rows))


@app.command
def run(name: str, /, *, session: Session = Session()) -> None:
    """Run a Scheduled Job now, and wait for it."""
    job = session.client.ask(f"mutation($name: String!) {{ runScheduledJob(name: $name) {{ {_FIELDS} }} }}", name=name)
    if not job["lastOk"]:
        raise HarmonicError(f"{job['title']} failed: {job['lastResult']}")
    session.show(job, job["lastResult"])
