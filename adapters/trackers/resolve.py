"""Finding a Workspace's tracker."""

from adapters.git.repository import Repository
from adapters.secrets import Secrets
from domain.errors import NeedsOperatorError
from domain.setup.scope import Scope
from domain.trackers.port import Resolved


class Trackers:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    async def of(self, scope: Scope, repository: Repository) -> Resolved:
        raise NeedsOperatorError("No Tracker declared.")

    async def close(self) -> None:
        pass
