"""What agents' work costs. Without a price, or without usage, a cost is incomplete. It is never taken as zero."""

from collections.abc import Iterable, Mapping
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from domain.log import Value
from domain.usage import Tokens

Dollars = Annotated[float, Meta(ge=0, le=1e9)]


class Price(Value, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. Cached tokens cost as much as input unless priced apart."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None

    def of(self, tokens: Tokens) -> float:
        read, write = (self.input if price is None else price for price in (self.cache_read, self.cache_write))
        fresh = tokens.input * self.input + tokens.output * self.output
        return (fresh + tokens.cache_read * read + tokens.cache_write * write) / 1e6


class Spend(Value, frozen=True):
    """Tokens used by the agent, or by the Critic named. `tokens` is None for a turn that reported none.

    `price` is the one known at the time, so that history does not change when prices do.
    """

    harness: str
    model: str | None
    tokens: Tokens | None
    price: Price | None = None
    critic: str | None = None


class Cost(Value, frozen=True):
    """`dollars` covers what could be priced. `gaps` says what could not."""

    tokens: Tokens
    dollars: float
    gaps: tuple[str, ...]

    @property
    def complete(self) -> bool:
        return not self.gaps


def cost_of(spending: Iterable[Spend], overrides: Mapping[str, Price]) -> Cost:
    """An operator's own price wins, also for work that is already done."""
    tokens, dollars, gaps = Tokens(), 0.0, {}
    for spend in spending:
        if spend.tokens is None:
            gaps[f"{spend.harness} reported no usage"] = True
            continue
        tokens += spend.tokens
        if price := overrides.get(spend.model or spend.harness, spend.price):
            dollars += price.of(spend.tokens)
        else:
            gaps[f"{spend.model or spend.harness} has no price"] = True
    return Cost(tokens, dollars, tuple(gaps))


def with_spend(spending: tuple[Spend, ...], spend: Spend) -> tuple[Spend, ...]:
    """Spends that differ only in their amount are added up, so the list stays short."""
    for index, earlier in enumerate(spending):
        if replace(earlier, tokens=spend.tokens) == spend and (earlier.tokens is None) == (spend.tokens is None):
            total = earlier.tokens + spend.tokens if earlier.tokens and spend.tokens else None
            return (*spending[:index], replace(earlier, tokens=total), *spending[index + 1 :])
    return (*spending, spend)
