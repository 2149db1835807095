"""Settings for the Code Repository."""

from typing import Annotated

from msgspec import Meta

from domain.errors import InvalidError
from domain.forges.address import Address, Kind
from domain.setup.scope import Scope
from domain.setup.setting import Level, Setting

_WORKSPACE_ONLY = (Level.WORKSPACE,)


def _vet_url(scope: Scope, url: str | None) -> None:
    if url and not (url.startswith(("http://", "https://")) and Address.parse(url) and not set(url) & set("@?#")):
        # The text is not repeated, as it may hold a password.
        raise InvalidError("forge.url is the repository's home page, with no password. Write https://HOST/OWNER/NAME.")


KIND = Setting[Kind | None](
    "forge.kind",
    Kind | None,
    None,
    _WORKSPACE_ONLY,
    "The forge that hosts the code; `git` pushes and opens nothing. With none set, it is detected from origin.",
)
URL = Setting[str | None](
    "forge.url",
    Annotated[str, Meta(max_length=1000)] | None,
    None,
    _WORKSPACE_ONLY,
    "The repository's home page, if origin's address does not lead to it, as with an SSH alias.",
    vet=_vet_url,
)
POLL_SECONDS = Setting[int](
    "forge.pollSeconds",
    Annotated[int, Meta(ge=1, le=3600)],
    30,
    _WORKSPACE_ONLY,
    "How often an open pull request is looked at.",
)
SYNC_BASE = Setting[bool](
    "forge.syncBase",
    bool,
    False,
    _WORKSPACE_ONLY,
    "Keep the base in step with origin: fast-forward it before work starts, and push it after a merge.",
)
