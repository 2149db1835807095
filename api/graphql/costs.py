"""What work cost, and what it may."""

from collections.abc import Iterable

import strawberry

from domain import costs
from domain.costs import Spend
from domain.setup.scope import Scope
from domain.setup.settings import PRICES
from domain.setup.state import Setup


@strawberry.type(description="The four counts do not overlap. They are Floats because they outgrow 32 bits.")
class Tokens:
    input: float
    output: float
    cache_read: float
    cache_write: float
    total: float


@strawberry.type
class Cost:
    dollars: float | None = strawberry.field(description="What could be priced. Null if none of it could.")
    complete: bool
    gaps: list[str] = strawberry.field(description="Why it is incomplete.")
    tokens: Tokens

    @classmethod
    def of(cls, spending: Iterable[Spend], setup: Setup) -> "Cost":
        spends = list(spending)
        cost = costs.cost_of(spends, Scope(setup)[PRICES] if spends else {})
        used = cost.tokens
        return cls(
            dollars=cost.dollars if cost.dollars or cost.complete else None,
            complete=cost.complete,
            gaps=list(cost.gaps),
            tokens=Tokens(
                input=used.input,
                output=used.output,
                cache_read=used.cache_read,
                cache_write=used.cache_write,
                total=used.total,
            ),
        )


@strawberry.type(description="What a Task may spend, with what Extend added. Null is no limit.")
class Budget:
    dollars: float | None
    tokens: float | None
    problem: str | None = strawberry.field(description="Why it, or the Workspace's, cannot be enforced.")
