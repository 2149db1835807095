"""What the three fakes share: a project's issues, and what people do to them. Each fake adds its own wire format."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.support.wire import Wire
from tests.trackers.contract import Site

TOKEN = "dummy-token"
CLAIM = "harmonic:claimed"


@dataclass
class Happening:
    at: datetime
    by: str | None
    what: str
    before: object = None
    after: object = None


@dataclass
class Ticket:
    number: int
    title: str
    body: str
    author: str
    labels: list = field(default_factory=list)
    state: str = "open"
    parent: int | None = None
    blockers: list = field(default_factory=list)
    history: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    kind: str = "issue"
    moved: bool = False
    status: str = "To Do"
    resolution: str | None = None


class HostedSite(Wire, Site):
    """Harmonic signs in as `harmonic`. A blocker is a number, or a Ticket in another project."""

    prefix, page, paged = "", Site.page, Wire.page

    def __init__(self, tls=None):
        super().__init__(tls)
        self.tickets, self.token, self.visible = {}, TOKEN, True
        self._count, self._clock = 0, datetime(2026, 1, 1, tzinfo=UTC)

    def at(self, ref):
        return self.tickets.get(int(str(ref).removeprefix(self.prefix)))

    def now(self):
        self._clock += timedelta(seconds=1)
        return self._clock

    def note(self, ticket, by, what, before=None, after=None):
        ticket.history.append(Happening(self.now(), by, what, before, after))

    def create(self, title, body="", labels=(), by="maintainer"):
        self._count += 1
        self.tickets[self._count] = Ticket(self._count, title, body, by)
        for label in labels:
            self.label(self._count, label, by)
        return f"{self.prefix}{self._count}"

    def create_as_outsider(self, title, body):
        return self.create(title, body, by="outsider")

    def edit(self, ref, *, title=None, body=None, outsider=False, by="maintainer"):
        for what, text in {"title": title, "body": body}.items():
            if text is not None:
                setattr(self.at(ref), what, text)
                self.note(self.at(ref), "outsider" if outsider else by, what)

    def label(self, ref, label, by="maintainer"):
        self._relabel(self.at(ref), by, [*self.at(ref).labels, label])

    def unlabel(self, ref, label, by="maintainer"):
        self._relabel(self.at(ref), by, [own for own in self.at(ref).labels if own != label])

    def _relabel(self, ticket, by, labels):
        self.note(ticket, by, "labels", ticket.labels, labels)
        ticket.labels = labels

    def close(self, ref, done=True):
        self.at(ref).state = "done" if done else "dropped"

    def reopen(self, ref):
        self.at(ref).state = "open"

    def delete(self, ref):
        del self.tickets[self.at(ref).number]

    def move_away(self, ref):
        self.at(ref).moved = True

    def block(self, ref, by):
        self.at(ref).blockers.append(self.at(by).number)

    def block_from_elsewhere(self, ref, number):
        self.at(ref).blockers.append(theirs := Ticket(number, "Theirs", "", "maintainer"))
        return theirs

    def blockers_of(self, ticket):
        """Each with whether it is in this project."""
        return [(self.tickets[one], True) if isinstance(one, int) else (one, False) for one in ticket.blockers]

    def group(self, title, members):
        epic = self.create(title)
        self.at(epic).kind = "epic"
        for member in members:
            self.at(member).parent = self.at(epic).number
        return epic, *members

    def comments(self, ref):
        return [text for _, text in self.at(ref).comments]

    def claimed(self, ref):
        return CLAIM in self.at(ref).labels


def label_changes(happening):
    """(whether it was added, label) for each label that it changed."""
    if happening.what != "labels":
        return []
    return [(label in happening.after, label) for label in {*happening.before} ^ {*happening.after}]
