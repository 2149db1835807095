"""Keeping the base in step with origin."""

from adapters.git.repository import Repository
from domain.setup.scope import Scope
from processes.journal import Journal
from processes.surroundings import Surroundings


async def fetch_base(
    journal: Journal, surroundings: Surroundings, repository: Repository, scope: Scope, base: str
) -> None:
    """Called before an Attempt starts from `base`, and before the merge queue builds on it."""
