"""The aggregates of this package."""

from typing import Any

from domain.access.credentials import CREDENTIALS
from domain.access.drafts import DRAFTS
from domain.log import Aggregate

AGGREGATES: tuple[Aggregate[Any], ...] = (CREDENTIALS, DRAFTS)
