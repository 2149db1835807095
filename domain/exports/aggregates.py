"""The aggregates of this package."""

from typing import Any

from domain.exports.export import EXPORT
from domain.exports.retention import PRUNED
from domain.exports.secrets import SECRET
from domain.log import Aggregate

AGGREGATES: tuple[Aggregate[Any], ...] = (EXPORT, PRUNED, SECRET)
