"""A read model."""

from projections.projection import Projection

PROJECTIONS: tuple[Projection, ...] = ()
