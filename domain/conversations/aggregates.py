"""The aggregates of this package."""

from typing import Any

from domain.conversations.state import CONVERSATION
from domain.log import Aggregate

AGGREGATES: tuple[Aggregate[Any], ...] = (CONVERSATION,)
