"""harmonic forge"""

from cyclopts import App

from ops.cli.session import InWorkspace, Session

app = App(name="forge", help="The Code Repository: where branches are pushed and pull requests are opened.")


@app.command
def show(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show which forge hosts the code, and whether the base is in step with origin."""
    query = "query($w: String!) { codeRepository(workspace: $w) { detected kind name url tokenSecret problem } }"
    found = session.client.ask(query, w=session.workspace(workspace))
    lines = {
        "Detected": found["detected"] or "None detected from the origin remote",
        "In use": found["name"],
        "Repository": found["url"],
        "Secret": found["tokenSecret"],
        "Problem": found["problem"],
    }
    session.show(found, "\n".join(f"{name}: {value}" for name, value in lines.items() if value))


@app.command
def verify(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Check that the Code Repository can be reached."""
    said = session.client.ask(
        "mutation($w: String!) { verifyRepository(workspace: $w) }", w=session.workspace(workspace)
    )
    session.show(said, said)


@app.command
def merge(task: int, /, *, session: Session = Session()) -> None:
    """Have the forge merge a Task's pull request."""
    query = "mutation($id: Int!) { mergePullRequest(id: $id) { id state pullRequest mergeCommit waitingOn } }"
    found = session.client.ask(query, id=task)
    session.show(found, found["waitingOn"] or f"Task {task} is {found['state'].lower()}.")
