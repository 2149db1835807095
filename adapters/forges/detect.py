"""Reading a repository's origin."""

from adapters.git.command import GitError
from adapters.git.repository import Repository
from domain.forges.hosting import Hosting, hosting
from domain.setup.scope import Scope

_NO_SUCH_REMOTE = 2


async def detect(scope: Scope, repository: Repository) -> Hosting:
    try:
        return hosting(scope, await repository.git("remote", "get-url", "origin"))
    except GitError as error:
        if error.exit_code != _NO_SUCH_REMOTE:
            raise
        return hosting(scope, None)
