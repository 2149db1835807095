"""harmonic channel"""

import sys
from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.errors import HarmonicError
from ops.cli import terminal
from ops.cli.session import Session

app = App(name="channel", help="Where notifications go.")

_FIELDS = "name kind target events workspace failure lastDeliveredAt"


@app.command
def add(
    name: str,
    url: Annotated[
        str, Parameter(help="A webhook's URL or an Apprise URL; - reads standard input.", allow_leading_hyphen=True)
    ],
    /,
    *,
    events: Annotated[
        list[str] | None,
        Parameter(name=["--events", "--event"], help="From `harmonic channel events`, with commas between; or all."),
    ] = None,
    workspace: Annotated[str | None, Parameter(name=["--workspace", "-w"], help="Only this Workspace.")] = None,
    session: Session = Session(),
) -> None:
    """Add a channel. Unless you name events, it gets escalations, reviews, permission requests and failures."""
    channel = {
        "name": name,
        "url": sys.stdin.read().removeprefix("\ufeff") if url == "-" else url,
        "events": events and ",".join(events).replace(",", " ").split(),
        "workspace": workspace,
    }
    query = f"mutation($c: ChannelInput!) {{ addChannel(input: $c) {{ channel {{ {_FIELDS} }} signingSecret }} }}"
    added = session.client.ask(query, c=channel)
    shown, secret = added["channel"], added["signingSecret"]
    told = [f"Added the channel {name} ({shown['target']}), for {', '.join(shown['events'])}."]
    if secret:
        told.append(f"Its signing secret, which cannot be shown again: {secret}")
    session.show(shown | {"signingSecret": secret}, "\n".join([*told, f"Try it with `harmonic channel test {name}`."]))


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show the channels, and whether each works."""
    channels = session.client.ask(f"{{ channels {{ {_FIELDS} }} }}")
    rows = [(c["name"], c["target"], c["workspace"] or "all", ",".join(c["events"]), _health(c)) for c in channels]
    table = terminal.table(("CHANNEL", "SERVICE", "WORKSPACE", "EVENTS", "STATE"), rows)
    session.show(
        channels, table if channels else "There are no channels. Add one with `harmonic channel add NAME URL`."
    )


@app.command
def remove(name: str, /, *, session: Session = Session()) -> None:
    """Remove a channel. What was still to be sent there is dropped."""
    left = session.client.ask(f"mutation($name: String!) {{ removeChannel(name: $name) {{ {_FIELDS} }} }}", name=name)
    session.show(left, f"Removed the channel {name}.")


@app.command
def test(name: str, /, *, session: Session = Session()) -> None:
    """Send a test, and say whether it arrived."""
    outcome = session.client.ask("mutation($name: String!) { testChannel(name: $name) { delivered error } }", name=name)
    session.show(outcome, f"The channel {name} took the test." if outcome["delivered"] else "")
    if not outcome["delivered"]:
        raise HarmonicError(f"The test did not reach the channel {name}. {outcome['error']}")


@app.command
def events(*, session: Session = Session()) -> None:
    """Show the events that a channel can ask for."""
    known = session.client.ask("{ notificationEvents { name description default } }")
    rows = [(event["name"], "yes" if event["default"] else "", event["description"]) for event in known]
    session.show(known, terminal.table(("EVENT", "DEFAULT", "WHEN"), rows))


def _health(channel: Any) -> str:
    if channel["failure"]:
        return terminal.paint(f"failing: {channel['failure']}", "bad")
    return terminal.paint("working", "good") if channel["lastDeliveredAt"] else "not tried yet"
