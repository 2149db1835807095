"""harmonic events"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any

from cyclopts import Parameter

from domain.text import one_line
from ops.cli.follow import clock
from ops.cli.session import Session, UsageError

FIELDS = "position type at actor cause correlation taskId data"

Since = Annotated[str | None, Parameter(help="From this time: 2026-03-01, 2026-03-01T14:30, 14:30, or 2h for ago.")]
Until = Annotated[str | None, Parameter(help="Up to this time, written in the same way.")]

_DECLARED = "$taskId: Int, $types: [String!], $actor: String, $correlation: String"
_PASSED = "after: $after, taskId: $taskId, types: $types, actor: $actor, correlation: $correlation"
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Filters:
    task: Annotated[int | None, Parameter(help="Only this Task's.")] = None
    type: Annotated[list[str] | None, Parameter(help="Such as task.done or 'merge.*'. Repeat it for more.")] = None
    actor: Annotated[str | None, Parameter(help="Such as operator or merge-queue.")] = None
    correlation: Annotated[str | None, Parameter(help="Only what was done for one request.")] = None
    since: Since = None
    until: Until = None

    @property
    def variables(self) -> dict[str, Any]:
        return {"taskId": self.task, "types": self.type, "actor": self.actor, "correlation": self.correlation}


_EVERYTHING = Filters()


def events(
    *,
    after: Annotated[int, Parameter(help="Start after this position.")] = 0,
    follow: Annotated[bool, Parameter(name=["--follow", "-f"], help="Go on printing events as they happen.")] = False,
    filters: Filters = _EVERYTHING,
    session: Session = Session(),
) -> None:
    """Print the log. With --json, one object a line."""
    if follow and filters.until:
        raise UsageError("--follow has no end, so it cannot go with --until.")
    if after < 0:
        raise UsageError("--after takes a position from 0 up.")
    for event in (_whole if filters == _EVERYTHING else _filtered)(session, filters, after, follow):
        session.show(event, "" if session.json else line(event))


def _whole(session: Session, _: Filters, after: int, follow: bool) -> Iterator[Any]:
    """The plain stream is several times faster than GraphQL."""
    head = session.client.ask("{ position }")
    for event in session.client.stream(f"/events?after={after}") if follow or after < head else ():
        yield event
        if event["position"] >= head and not follow:
            return


def _filtered(session: Session, filters: Filters, after: int, follow: bool) -> Iterator[Any]:
    if not follow:
        yield from search(session, filters, FIELDS, after)
        return
    if filters.since:
        after = max(after, position_at(session, moment("--since", filters.since) - timedelta(microseconds=1)))
    query = f"subscription($after: Position, {_DECLARED}) {{ events({_PASSED}) {{ {FIELDS} }} }}"
    yield from session.client.subscribe(query, after=after, **filters.variables)


def search(session: Session, filters: Filters, fields: str, after: int = 0) -> Iterator[Any]:
    query = f"""query($after: String, $since: DateTime, $until: DateTime, {_DECLARED}) {{
        events(first: 1000, since: $since, until: $until, {_PASSED}) {{
            nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
    since = moment("--since", filters.since) if filters.since else None
    until = moment("--until", filters.until, end_of_day=True) if filters.until else None
    if since and until and since > until:
        raise UsageError("--since is later than --until.")
    times = {"since": since and since.isoformat(), "until": until and until.isoformat()}
    return session.client.nodes(query, after=str(after), **times, **filters.variables)


def position_at(session: Session, when: datetime) -> int:
    return int(session.client.ask("query($time: DateTime!) { positionAt(time: $time) }", time=when.isoformat()))


def moment(option: str, text: str, *, end_of_day: bool = False) -> datetime:
    """A time with no zone is local, and a time of day is the last one that has passed."""
    text, now = text.strip(), datetime.now(UTC).astimezone()
    try:
        if ago := re.fullmatch(r"(\d+) ?([smhdw])( ago)?", text):
            return now - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return datetime.combine(date.fromisoformat(text), time.max if end_of_day else time.min).astimezone()
        if hour := re.match(r"(\d\d?):", text):
            today = datetime.combine(now.date(), time.fromisoformat(f"{hour[1]:0>2}{text[hour.end(1) :]}"))
            return (today if today.astimezone() <= now else today - timedelta(days=1)).astimezone()
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        examples = "2026-03-01T14:30, 14:30, or 2h for two hours ago"
        raise UsageError(f"{option} cannot read {text[:40]!r} as a time. Write {examples}.") from None


def line(event: Any) -> str:
    return f"{lead_in(event)} {raw(event)}"


def raw(event: Any) -> str:
    data = one_line(json.dumps(event["data"], ensure_ascii=False), 100) if event["data"] else ""
    return f"{event['type']:<26} {data}".rstrip()


def lead_in(event: Any) -> str:
    task, day = (
        f"#{event['taskId']}" if event["taskId"] else "",
        datetime.fromisoformat(event["at"]).astimezone().date(),
    )
    return f"{event['position']:>6}  {day} {clock(event['at'])}  {event['actor']:<12} {task:<6}"
