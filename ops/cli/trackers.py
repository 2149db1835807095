"""harmonic tracker"""

from cyclopts import App

from ops.cli.jobs import local
from ops.cli.session import InWorkspace, Session

app = App(name="tracker", help="Where a Workspace's issues come from. Set it up with `harmonic config set tracker.…`.")

_POLLING = "{ lastPolledAt problem }"
_STATUS = "{ line kind via source problem triage { readyForAgent readyForHuman epic wayfinderMap } }"


@app.command
def status(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show which tracker the Workspace has, its Triage Labels, and how the last poll went."""
    name = session.workspace(workspace)
    found = session.client.ask(f"query($w: String!) {{ tracker(workspace: $w) {_STATUS} }}", w=name)
    polling = session.client.ask(f"query($w: String!) {{ polling(workspace: $w) {_POLLING} }}", w=name)
    lines = [found["line"], found["problem"]]
    if found["kind"]:
        lines += [
            f"Source: {found['source']}",
            found["triage"] and f"Triage Labels: {', '.join(found['triage'].values())}",
            polling["lastPolledAt"] and f"Last polled: {local(polling['lastPolledAt'])}",
            polling["problem"] and f"The last poll failed, and changed nothing: {polling['problem']}",
        ]
    elif not found["problem"]:
        lines.append(f"Turn it on with `harmonic config set tracker.enabled true --workspace {name}`.")
    session.show(found | {"polling": polling}, "\n".join(filter(None, lines)))


@app.command
def verify(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Connect to the tracker, and say which account Harmonic acts as."""
    said = session.client.ask("mutation($w: String!) { verifyTracker(workspace: $w) }", w=session.workspace(workspace))
    session.show({"line": said}, said)


@app.command
def poll(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Poll the tracker now."""
    query = f"mutation($w: String!) {{ pollTracker(workspace: $w) {_POLLING} }}"
    session.show(session.client.ask(query, w=session.workspace(workspace)), "The board is in step with the tracker.")
