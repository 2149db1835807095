"""Tasks and settings as they stood at a position."""

from collections.abc import Collection
from typing import Any

from domain.log import Aggregate, Key, Log, S
from domain.setup.state import INSTANCE, SETUP, Setup


async def setup(log: Log, position: int) -> Setup:
    assert SETUP.initial
    return (await folded(log, SETUP, [INSTANCE], position)).get(INSTANCE, SETUP.initial)


async def folded(log: Log, aggregate: Aggregate[S], keys: Collection[Key], position: int) -> dict[Any, S]:
    """By key. A stream that had not begun by then is left out."""
    streams = {aggregate.stream(key): key for key in keys}
    states: dict[Any, S] = {}
    for entry in await log.streams(list(streams), position) if streams else ():
        key = streams[entry.stream]
        states[key] = aggregate.evolve(states.get(key, aggregate.initial), entry.event, entry.at)
    return states
