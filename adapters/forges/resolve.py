"""Finding a Workspace's forge, and signing in to it."""

from adapters.forges.detect import detect
from adapters.forges.forgejo import Forgejo
from adapters.forges.github import GitHub
from adapters.forges.gitlab import GitLab
from adapters.forges.push_only import PushOnly
from adapters.forges.remote import Remote
from adapters.git.repository import Repository
from adapters.hosted.client import Access, Client
from adapters.hosted.logins import Logins
from adapters.secrets import Secrets
from domain.errors import NeedsOperatorError
from domain.forges.address import NAMES
from domain.forges.port import Forge
from domain.setup.scope import Scope


class Connections:
    def __init__(self, secrets: Secrets, logins: Logins) -> None:
        self._secrets, self._logins = secrets, logins
        self._forgejo: dict[str, tuple[Access, Client]] = {}

    async def of(self, scope: Scope, repository: Repository) -> Forge:
        found, workspace = await detect(scope, repository), scope.workspace.name
        if not found.has_origin:
            raise NeedsOperatorError(f"{repository.root} has no origin. Add one with `git remote add origin URL`.")
        if found.kind is None:
            fix = f"Set forge.kind to one of {', '.join(NAMES)}."
            raise NeedsOperatorError(f"No forge was detected from the origin remote. {fix}")
        if found.kind == "git":
            return PushOnly(Remote(repository))
        if (address := found.address) is None:
            fix = "Set forge.url to the repository's home page."
            raise NeedsOperatorError(f"The origin remote names no repository on {NAMES[found.kind]}. {fix}")
        if found.kind == "github":
            return GitHub(self._logins.github(address.host), address.owner_and_name)
        if found.kind == "gitlab":
            return GitLab(self._logins.gitlab(address.host), address.path)
        fix = f"Set it with `harmonic secret set {found.secret} --workspace {workspace}`."
        if not (token := await self._secrets.get(found.secret, workspace, inherit=False)):
            raise NeedsOperatorError(f"Forgejo needs a token in the Secret {found.secret}. {fix}")
        access, before = Access(f"{address.site}/api/v1", token, scheme="token"), self._forgejo.get(workspace)
        if before and before[0] == access:
            return Forgejo(before[1], address.owner_and_name)
        client = Client(f"Forgejo ({address.host})", access, fix=f"The token is the Secret {found.secret}. {fix}")
        self._forgejo[workspace] = access, client
        if before:
            await before[1].close()
        return Forgejo(client, address.owner_and_name)

    async def close(self) -> None:
        for _, client in self._forgejo.values():
            await client.close()
        await self._logins.close()
