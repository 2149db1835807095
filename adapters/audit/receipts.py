"""The chains of teams' receipts and of their memory, worked out again from the log."""

from adapters.store.mapper import EntryMapper
from domain.audit.chain import Link
from domain.audit.report import Finding
from domain.audit.seal import BrokenSealError, unseal
from domain.teams.chain import link as linked
from domain.teams.run import RUN_SEAL, AgentSettled, RunEnded, VoteCounted
from domain.teams.team import FOLD_SEAL, MemoryFolded

_TOPICS = {event.topic() for event in (AgentSettled, VoteCounted, RunEnded, MemoryFolded)}


class Receipts:
    def __init__(self, trusted: str) -> None:
        self._trusted, self._mapper = trusted, EntryMapper()
        self._heads: dict[str, str] = {}
        self.findings: list[Finding] = []

    def note(self, link: Link) -> None:
        if link.topic not in _TOPICS:
            return
        entry = self._mapper.entry(link.position, link.stream, link.version, link.topic, link.state)
        match event := entry.event:
            case AgentSettled():
                self._follow(
                    link, f"The receipt of {event.receipt.agent} in team run {entry.key}", event.receipt, event.hash
                )
            case VoteCounted():
                self._follow(link, f"The vote on {event.tally.field} in team run {entry.key}", event.tally, event.hash)
            case MemoryFolded():
                self._follow(link, what := f"A fold of the memory of {entry.key}", event.folded, event.hash)
                self._unseal(link, what, FOLD_SEAL, event.seal, event.hash)
            case RunEnded():
                head = [int(entry.key), self._heads.pop(link.stream, "")]
                self._unseal(link, f"Team run {entry.key}", RUN_SEAL, event.seal, head)

    def _follow(self, link: Link, what: str, item: object, claimed: str) -> None:
        if linked(self._heads.get(link.stream, ""), item) != claimed:
            self.findings.append(Finding("altered", f"{what} does not follow from the one before.", link.position))
        self._heads[link.stream] = claimed

    def _unseal(self, link: Link, what: str, purpose: str, seal: str, expected: object) -> None:
        try:
            if unseal(self._trusted, purpose, seal.encode(), object) != expected:
                raise BrokenSealError("it seals another chain")
        except BrokenSealError as error:
            self.findings.append(Finding("signature", f"{what} cannot be trusted: {error}.", link.position))
