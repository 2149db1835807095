"""The aggregates of this package."""

from typing import Any

from domain.log import Aggregate
from domain.notifications.channels import CHANNELS
from domain.notifications.deliveries import DELIVERY

AGGREGATES: tuple[Aggregate[Any], ...] = (CHANNELS, DELIVERY)
