"""One piece of a prompt."""

from dataclasses import dataclass
from enum import StrEnum

from domain.prompts.placeholders import EVERYWHERE


class Kind(StrEnum):
    TEMPLATE = "template"
    FRAGMENT = "fragment"
    PER_CRITIC = "per critic"


@dataclass(frozen=True)
class Part:
    """A text must keep the placeholders in `needs` and the phrases in `keeps`. Those in `takes` are optional."""

    key: str
    name: str
    description: str
    default: str
    needs: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    keeps: tuple[str, ...] = ()
    global_only: bool = False

    @property
    def kind(self) -> Kind:
        if self.key.startswith("fragment."):
            return Kind.FRAGMENT
        return Kind.PER_CRITIC if self.key == "critic" else Kind.TEMPLATE

    @property
    def placeholders(self) -> tuple[str, ...]:
        return (*self.needs, *self.takes, *EVERYWHERE)

    @property
    def required(self) -> tuple[str, ...]:
        return (*(f"{{{name}}}" for name in self.needs), *self.keeps)

    def can_include(self, other: "Part") -> bool:
        """A fragment is filled with the values of the part that includes it."""
        return other.kind is Kind.FRAGMENT and set(other.placeholders) <= set(self.placeholders)
