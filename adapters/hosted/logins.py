"""Clients that sign in as this machine's `gh` and `glab` do."""

import asyncio
from functools import partial
from pathlib import Path

import msgspec

from adapters.children import Child, inherited_environment
from adapters.hosted.client import Access, Client
from domain.errors import NeedsOperatorError, UnavailableError

_PATIENCE_SECONDS = 20
_QUIET = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_PROMPT_DISABLED": "1", "GLAB_CHECK_UPDATE": "false", "NO_COLOR": "1"}
# Every Enterprise Server since 3.9 knows this version. Later ones drop fields.
_GITHUB = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


class Logins:
    """One client a host, so that Workspaces share its connections and its rate limit. A host may have a port."""

    def __init__(self) -> None:
        self._clients: dict[tuple[str, str], Client] = {}

    def github(self, host: str) -> Client:
        client = Client(f"GitHub ({host})", partial(_ask_gh, host), fix=_sign_in("gh", host), headers=_GITHUB)
        return self._clients.setdefault(("github", host), client)

    def gitlab(self, host: str) -> Client:
        client = Client(f"GitLab ({host})", partial(_ask_glab, host), fix=_sign_in("glab", host))
        return self._clients.setdefault(("gitlab", host), client)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()


def github_api(host: str) -> str:
    hosted = host == "github.com" or host.endswith(".ghe.com")
    return f"https://api.{host}" if hosted else f"https://{host}/api/v3"


async def _ask_gh(host: str) -> Access:
    if token := await _output("gh", "auth", "token", f"--hostname={host}"):
        return Access(github_api(host), token)
    raise NeedsOperatorError(f"gh is not signed in to {host}. {_sign_in('gh', host)}")


class _Token(msgspec.Struct):
    token: str


class _Credential(msgspec.Struct):
    instance_url: str = ""
    token: _Token | None = None


async def _ask_glab(host: str) -> Access:
    """The helper renews an OAuth token, and knows the host's protocol and API host. It exits with 0 when it fails."""
    answer = await _output("glab", "auth", "credential-helper", f"--repo=https://{host}/any/project")
    try:
        credential = msgspec.json.decode(answer, type=_Credential)
    except msgspec.DecodeError:
        raise NeedsOperatorError(f"glab gave no login for {host}. Install glab 1.85 or later.") from None
    if credential.token is None:
        raise NeedsOperatorError(f"glab is not signed in to {host}. {_sign_in('glab', host)}")
    return Access(f"{credential.instance_url.rstrip('/')}/api/v4", credential.token.token)


def _sign_in(program: str, host: str) -> str:
    return f"Run `{program} auth login --hostname {host}` as the user that runs Harmonic."


async def _output(*argv: str) -> str:
    """What it printed, or nothing if it failed. It runs outside any repository, whose settings could redirect it."""
    try:
        child = await Child.start(argv, Path("/"), inherited_environment() | _QUIET)
    except FileNotFoundError:
        raise NeedsOperatorError(f"{argv[0]} is not on Harmonic's PATH. Install it, and sign in with it.") from None
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            printed = await child.stdout.read()
            return printed.decode(errors="replace").strip() if await child.wait() == 0 else ""
    except TimeoutError:
        raise UnavailableError(f"{argv[0]} gave no login in {_PATIENCE_SECONDS} s. Is its keyring locked?") from None
    finally:
        await child.stop()
        child.transport.close()
