"""The parts as an operator sees them from one level: their tags, who uses them, and their place in each anatomy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from domain.errors import unknown
from domain.prompts import templates
from domain.prompts.anatomies import ANATOMIES
from domain.prompts.anatomy import Anatomy, Slot
from domain.prompts.compiler import Wording
from domain.prompts.filling import as_meant, included
from domain.prompts.inclusion import tangle
from domain.prompts.part import Kind, Part
from domain.prompts.parts import FRAGMENTS, PARTS, flaws, part_named, unfit
from domain.prompts.settings import TEXTS
from domain.setup.checks import Critic
from domain.setup.scope import Scope
from domain.setup.setting import Level
from domain.setup.settings import CHECKS


class Tag(StrEnum):
    TEMPLATE = "template"
    FRAGMENT = "fragment"
    PER_CRITIC = "per critic"
    SHARED = "shared"
    MODIFIED = "modified"
    FIX = "fix"


@dataclass(frozen=True)
class Card:
    """A slot's part or, right after it, a fragment that it includes."""

    part: Part
    slot: Slot
    included_by: Part | None = None


class Outline:
    """`drafts` are unsaved texts, by part. The Critic prompt is that of `critic`, or else of the first Critic."""

    def __init__(self, scope: Scope, drafts: Mapping[str, str] | None = None, critic: str | None = None) -> None:
        self.scope = scope
        self.critics = {check.name: check.prompt for check in scope[CHECKS] if isinstance(check, Critic)}
        if critic is not None and critic not in self.critics:
            raise unknown("Critic", critic, self.critics, "`harmonic check list` shows them.")
        self.drafts = {part_named(key).key: as_meant(text) for key, text in (drafts or {}).items()}
        self._refused: dict[str, str] = {}
        usable: dict[str, str] = {}
        for key, text in self.drafts.items():
            if problem := self._obstacle(PARTS[key], text, usable):
                self._refused[key] = problem
            else:
                usable[key] = text
        chosen = critic or next(iter(self.critics), None)
        self.wording = Wording(scope, ({templates.CRITIC.key: self.critics[chosen]} if chosen else {}) | usable)

    def text(self, part: Part) -> str:
        return self.drafts.get(part.key, self.wording[part])

    def source(self, part: Part) -> Level:
        return self.scope.source(TEXTS[part.key]) if part.key in TEXTS else Level.DEFAULT

    def editable(self, part: Part) -> bool:
        return part.key in TEXTS and self.scope.level in TEXTS[part.key].levels

    def problems(self, part: Part) -> list[str]:
        return [self._refused[part.key]] if part.key in self._refused else flaws(part, self.text(part))

    def tags(self, part: Part) -> list[Tag]:
        applies = {
            Tag(part.kind): True,
            Tag.SHARED: part.kind is Kind.FRAGMENT and len(self.used_by(part)) > 1,
            Tag.MODIFIED: self.source(part) is self.scope.level,
            Tag.FIX: bool(self.problems(part)),
        }
        return [tag for tag in applies if applies[tag]]

    def used_by(self, part: Part) -> list[str]:
        """The names of the anatomies that send it, and of the parts that include it."""
        senders = [one.name for one in ANATOMIES.values() if any(slot.part is part for slot in one.slots)]
        return senders + [PARTS[key].name for key, inner in self._includes.items() if part in inner]

    def anatomies(self, part: Part) -> list[Anatomy]:
        return [one for one in ANATOMIES.values() if any(card.part is part for card in self.cards[one.key])]

    @cached_property
    def cards(self) -> dict[str, list[Card]]:
        """By anatomy, in the order of sending."""
        return {
            key: [card for slot in anatomy.slots for card in self._unfolded(Card(slot.part, slot), set())]
            for key, anatomy in ANATOMIES.items()
        }

    @cached_property
    def _includes(self) -> dict[str, list[Part]]:
        named = {key: dict.fromkeys(included(self.wording[part])) for key, part in PARTS.items()}
        return {
            key: [FRAGMENTS[name] for name in names if name in FRAGMENTS and PARTS[key].can_include(FRAGMENTS[name])]
            for key, names in named.items()
        }

    def _unfolded(self, card: Card, seen: set[str]) -> Iterator[Card]:
        seen.add(card.part.key)
        yield card
        for fragment in self._includes[card.part.key]:
            if fragment.key not in seen:
                yield from self._unfolded(Card(fragment, card.slot, card.part), seen)

    def _obstacle(self, part: Part, text: str, others: Mapping[str, str]) -> str | None:
        """Why a draft cannot even be tried out."""
        if part.global_only and self.scope.level is not Level.GLOBAL:
            return f"{part.name} is global only. Change it without naming a Workspace."
        return unfit(part, text) or tangle(self.scope, {**others, part.key: text})
