"""Known prices, from the data that genai-prices ships. Nothing is fetched."""

import asyncio
from functools import lru_cache

from domain.costs import Price

_SAMPLE = 1000
"""Small enough for a Model's lowest tier. Agents do not report the size of each request, which tiers go by."""


async def known_price(model: str | None) -> Price | None:
    return await asyncio.to_thread(_look_up, model) if model else None


@lru_cache(maxsize=256)
def _look_up(model: str) -> Price | None:
    from genai_prices import Usage, calc_price  # Half a second to load, so not before it is needed.

    provider, _, name = model.rpartition("/")

    def rate(**counts: int) -> float:
        priced = calc_price(Usage(**counts), name, provider_id=provider or None)
        return float(priced.total_price * 1_000_000 / _SAMPLE)

    try:
        # Its input count includes the cached tokens.
        cached = (rate(input_tokens=_SAMPLE, **{kind: _SAMPLE}) for kind in ("cache_read_tokens", "cache_write_tokens"))
        price = Price(rate(input_tokens=_SAMPLE), rate(output_tokens=_SAMPLE), *cached)
    except LookupError:
        return None
    return price if price.input or price.output else None
