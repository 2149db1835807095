"""The shape of one kind of prompt: which parts are sent, in what order, and when."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from domain.prompts.part import Part

ON, OFF = "on", "off"


@dataclass(frozen=True, eq=False)
class Condition:
    """A switch or, with `choices` (key and label), a choice. `sample` is where a preview starts."""

    key: str
    label: str
    sample: str = OFF
    choices: Mapping[str, str] | None = None

    @property
    def options(self) -> Mapping[str, str]:
        return self.choices or {OFF: "Off", ON: "On"}

    @property
    def usual(self) -> str:
        """What holds unless a sender says otherwise."""
        return next(iter(self.options))


@dataclass(frozen=True)
class Slot:
    """A part's place. It is sent when each condition has its value; `among` is the choice it is one answer to."""

    part: Part
    when: tuple[tuple[Condition, str], ...] = ()
    among: Condition | None = None

    def applies(self, conditions: Mapping[str, str]) -> bool:
        return all(conditions.get(condition.key, condition.usual) == value for condition, value in self.when)

    @property
    def condition(self) -> str | None:
        return " · ".join(c.choices[value] if c.choices else c.label for c, value in self.when) or None


@dataclass(frozen=True)
class Anatomy:
    key: str
    name: str
    description: str
    slots: tuple[Slot, ...]

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        return {condition.key: condition for slot in self.slots for condition, _ in slot.when}
