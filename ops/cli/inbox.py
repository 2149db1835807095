"""harmonic inbox"""

from typing import Any

from ops.cli import terminal
from ops.cli.session import InWorkspace, Session

_QUERY = """query($workspace: String, $after: String) {
    inbox(workspace: $workspace, first: 1000, after: $after) {
        nodes { id kind title reason fix workspace taskId channel since } pageInfo { hasNextPage endCursor }
    }
}"""


def inbox(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show what needs you, in every Workspace unless you name one. The oldest comes first."""
    items = list(session.client.nodes(_QUERY, workspace=workspace))
    session.show(items, terminal.lines(line for item in items for line in _lines(item)) or "Nothing needs you.")


def _lines(item: Any) -> list[str]:
    tone = "waiting" if item["kind"] in ("REVIEW", "PERMISSION", "MERGE_HELD") else "bad"
    kind = terminal.paint(item["kind"].lower().replace("_", " "), tone)
    subject = f"#{item['taskId']} {item['title']} ({item['workspace']})" if item["taskId"] else item["title"]
    return [
        terminal.Styled(f"{kind}  {terminal.safe(subject)}"),
        f"  {item['reason']}",
        terminal.paint(f"  {item['fix']}", "quiet"),
    ]
