"""From an anatomy and a situation to the text. Sending and the preview both come through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from domain.prompts.anatomy import Anatomy
from domain.prompts.filling import fill
from domain.prompts.part import Part
from domain.prompts.parts import FRAGMENTS
from domain.prompts.settings import TEXTS
from domain.setup.scope import Scope

Values = Mapping[str, str]


@dataclass(frozen=True)
class Wording:
    """The texts in force in a scope. `instead` holds a Critic's own prompt, and drafts, by part."""

    scope: Scope
    instead: Mapping[str, str] = field(default_factory=dict)

    def __getitem__(self, part: Part) -> str:
        if part.key in self.instead:
            return self.instead[part.key]
        return self.scope[TEXTS[part.key]] if part.key in TEXTS else part.default


@dataclass(frozen=True)
class Situation:
    """A part named in `each` is sent once for each of its entries, which add to `values`."""

    conditions: Mapping[str, str]
    values: Values
    each: Mapping[str, Sequence[Values]] = field(default_factory=dict)


@dataclass(frozen=True)
class Compiled:
    sections: tuple[tuple[Part, str], ...]

    @property
    def text(self) -> str:
        return "\n\n".join(text for _, text in self.sections)


def compile_prompt(anatomy: Anatomy, wording: Wording, situation: Situation) -> Compiled:
    sections = (
        (slot.part, _written(slot.part, wording, {**situation.values, **entry}, ()))
        for slot in anatomy.slots
        if slot.applies(situation.conditions)
        for entry in situation.each.get(slot.part.key, [{}])
    )
    return Compiled(tuple((part, text) for part, text in sections if text.strip()))


def _written(part: Part, wording: Wording, values: Values, within: tuple[Part, ...]) -> str:
    inside = (*within, part)

    def value_of(name: str) -> str | None:
        if (fragment := FRAGMENTS.get(name)) and part.can_include(fragment) and fragment not in inside:
            return _written(fragment, wording, values, inside)
        return values[name] if name in part.placeholders else None

    return fill(wording[part], value_of)
