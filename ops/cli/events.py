"""harmonic events"""

import json
from typing import Annotated, Any

from cyclopts import Parameter

from domain.text import one_line
from ops.cli.follow import clock
from ops.cli.session import Session


def events(
    *,
    after: Annotated[int, Parameter(help="Start after this position.")] = 0,
    follow: Annotated[bool, Parameter(name=["--follow", "-f"], help="Go on printing events as they happen.")] = False,
    session: Session = Session(),
) -> None:
    """Print the log. With --json, one object a line."""
    head = session.client.ask("{ position }")
    if after >= head and not follow:
        return
    for event in session.client.stream(f"/events?after={after}"):
        session.show(event, "" if session.json else line(event))
        if event["position"] >= head and not follow:
            return


def line(event: Any) -> str:
    task = f"#{event['taskId']}" if event["taskId"] else ""
    data = one_line(json.dumps(event["data"], ensure_ascii=False), 100) if event["data"] else ""
    return f"{event['position']:>6}  {clock(event['at'])}  {event['actor']:<12} {task:<6} {event['type']:<26} {data}"
