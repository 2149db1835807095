"""Walking the chain. It reads stored bytes and decodes nothing, so it works on a log in any state."""

from collections.abc import Sequence
from dataclasses import dataclass

from domain.audit.chain import GENESIS, Chain, Checkpoint, Link
from domain.audit.report import MAX_FINDINGS, Finding, Kind
from domain.text import counted

_NEARBY = 1000
"""How far off to look for the true position of an event that was renumbered."""


@dataclass
class _Suspects:
    """Events in a row that this instance did not write as they stand."""

    first: Link
    last: Link
    second: Link | None = None
    count: int = 1


class Inspection:
    """Give it every event in order, and then `finish`. It goes on past a fault, so an old one hides no new one."""

    def __init__(self, chain: Chain, checkpoints: Sequence[Checkpoint]) -> None:
        self._chain = chain
        self._checkpoints = checkpoints
        self._signed = {checkpoint.position for checkpoint in checkpoints}
        self._findings: list[Finding] = []
        self._suspects: _Suspects | None = None
        self._previous: bytes | None = GENESIS
        self.reached = self.events = 0

    def admits(self, link: Link) -> bool:
        """Whether the event itself can be believed."""
        self.events += 1
        if link.position <= self.reached or not self._chain.wrote(link, link.position):
            if suspects := self._suspects:
                suspects.second, suspects.last, suspects.count = suspects.second or link, link, suspects.count + 1
            else:
                self._suspects = _Suspects(link, link)
            return False
        if self._suspects:
            self._judge(self._suspects, link)
        if link.position > self.reached + 1:
            self._removed(link.position - 1)
        elif self._previous and not link.follows(self._previous):
            self._find("altered", link.position, "does not follow from the one before: earlier events were replaced.")
        if link.position in self._signed and any(
            signed.position == link.position and signed.hash != link.hash.hex() for signed in self._checkpoints
        ):
            self._find("altered", link.position, "differs from its checkpoint: it or earlier events were replaced.")
        self.reached, self._previous = link.position, link.hash
        return True

    def finish(self) -> list[Finding]:
        if self._suspects:
            self._judge(self._suspects, None)
        if (signed := max(self._signed, default=0)) > self.reached:
            message = f"The log was truncated: it ends at {self.reached}, and a signed checkpoint is at {signed}."
            self._findings.append(
                Finding("truncated", f"{message} {_gone(self.reached + 1, signed)}", self.reached + 1)
            )
        return self._findings

    def _judge(self, suspects: _Suspects, following: Link | None) -> None:
        first, position = suspects.first, suspects.first.position
        if following:
            spliced = self._previous is not None and following.follows(self._previous)
        else:
            spliced = bool(self._signed) and self.reached >= max(self._signed)
        if position > self.reached + 1 and not spliced:
            self._removed(position - 1)
        more = suspects.count - 1
        rest = f" The chain stays broken for {counted(more, 'more event')}, up to {suspects.last.position}." * bool(
            more
        )
        if true := next((p for p in range(position + 1, position + _NEARBY) if self._chain.wrote(first, p)), None):
            self._find("removed", position, f"was removed or moved: event {true} stands in its place.{rest}")
        elif spliced or position <= self.reached or (suspects.second and self._chain.wrote(suspects.second, position)):
            self._find("inserted", position, f"was inserted: this instance did not write it there.{rest}")
        else:
            self._find("altered", position, f"was altered.{rest}")
        self.reached, self._previous, self._suspects = max(self.reached, suspects.last.position), None, None

    def _removed(self, last: int) -> None:
        self._add(Finding("removed", _gone(self.reached + 1, last), self.reached + 1))

    def _find(self, kind: Kind, position: int, what: str) -> None:
        self._add(Finding(kind, f"Event {position} {what}", position))

    def _add(self, finding: Finding) -> None:
        if len(self._findings) < MAX_FINDINGS:
            self._findings.append(finding)


def _gone(first: int, last: int) -> str:
    return f"Event {first} was removed." if first == last else f"Events {first} to {last} were removed."
