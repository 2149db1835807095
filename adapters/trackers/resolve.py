"""Finding a Workspace's tracker: the one in its settings, the one its repository declares, or its forge."""

import posixpath
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from adapters.forges.detect import detect
from adapters.git.repository import Repository
from adapters.hosted.client import Access, Client
from adapters.hosted.logins import Logins
from adapters.secrets import Secrets
from adapters.trackers.files import Files
from adapters.trackers.forgejo.tracker import Forgejo
from adapters.trackers.github import GitHub
from adapters.trackers.gitlab import GitLab
from adapters.trackers.jira import Jira, JiraSite, jira_client
from adapters.trackers.markdown.tracker import LocalMarkdown
from domain.errors import InvalidError
from domain.setup.scope import Scope
from domain.setup.setting import Setting
from domain.trackers import declarations as d
from domain.trackers import settings as s
from domain.trackers.port import NAMES, Kind, Resolved, Tracker, Triage, UnresolvedError, Via
from domain.trackers.prose import FileError

T = TypeVar("T")


@dataclass(frozen=True)
class _Choice:
    scope: Scope
    files: Files
    via: Via
    declared: d.Declaration
    triage: Triage

    def value(self, setting: Setting[str | None], stated: d.Stated | None = None, default: str | None = None) -> str:
        """The setting, or else what the repository states, or else the default."""
        if stated and not self.scope[setting]:
            return _checked(setting, stated)
        if value := self.scope[setting] or default:
            return value
        raise UnresolvedError("Tracker misconfigured", f"{NAMES[self.declared.kind]} needs {setting.key}. Set it.")

    async def host_and_project(self, public: str, project: str | None) -> tuple[str, str]:
        """A login's token goes to the host, so that never comes from a file in the repository."""
        hosting = await detect(self.scope, self.files.repository)
        origin = hosting.address if hosting.kind in (self.declared.kind, "git", None) else None
        if not project and self.declared.project:
            project = _checked(s.GITLAB_PROJECT, self.declared.project)
        if project := project or (origin.path if origin else None):
            return origin.host if origin else public, project
        name = NAMES[self.declared.kind]
        raise UnresolvedError("Tracker misconfigured", f"The origin remote is not on {name}. Point it there.")


class Trackers:
    """Settings and Secrets are read on every call. An adapter, and what it has learned, lasts as long as they hold."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets, self._logins = secrets, Logins()
        self._clients: dict[Hashable, Client] = {}
        self._adapters: dict[str, tuple[object, Any]] = {}

    async def of(self, scope: Scope, repository: Repository) -> Resolved:
        files = Files(repository, Scope(scope.setup, scope.workspace.name).base_branch)
        try:
            docs = await _docs(files)
            via, declared = await _declared(scope, repository, docs.get(d.TRACKER_FILE))
            choice = _Choice(scope, files, via, declared, _triage(scope, docs))
            make = {
                "github": self._github,
                "gitlab": self._gitlab,
                "forgejo": self._forgejo,
                "jira": self._jira,
                "local-markdown": self._markdown,
            }
            place, tracker = await make[declared.kind](choice)
        except FileError as error:
            raise UnresolvedError("Tracker misconfigured", str(error)) from None
        return Resolved(declared.kind, via, f"{declared.kind}:{place}", choice.triage, tracker)

    async def close(self) -> None:
        await self._logins.close()
        for client in self._clients.values():
            await client.close()

    async def _github(self, choice: _Choice) -> tuple[str, Tracker]:
        host, project = await choice.host_and_project("github.com", None)
        return f"{host}/{project}".casefold(), self._kept(choice, GitHub, self._logins.github(host), project)

    async def _gitlab(self, choice: _Choice) -> tuple[str, Tracker]:
        host, project = await choice.host_and_project("gitlab.com", choice.scope[s.GITLAB_PROJECT])
        return f"{host}/{project}".casefold(), self._kept(choice, GitLab, self._logins.gitlab(host), project)

    async def _forgejo(self, choice: _Choice) -> tuple[str, Tracker]:
        hosting = None if choice.via == "Configured" else await detect(choice.scope, choice.files.repository)
        origin = hosting.address if hosting and hosting.kind in ("forgejo", "git", None) else None
        site = choice.value(s.FORGEJO_URL, None, origin.site if origin else None).rstrip("/").removesuffix("/api/v1")
        name = choice.value(s.FORGEJO_REPOSITORY, choice.declared.project, origin.owner_and_name if origin else None)
        secret = choice.scope[s.FORGEJO_SECRET]
        access = Access(f"{site}/api/v1", await self._token(choice, secret), "token")
        client = self._clients.setdefault(
            (access, secret), Client(f"Forgejo ({site})", access, fix=f"Replace the Workspace's Secret {secret}.")
        )
        milestones = choice.scope[s.FORGEJO_EPICS] == "milestones"
        tracker = self._kept(choice, Forgejo, client, site, name, choice.triage, milestones)
        return f"{site.partition('://')[2]}/{name}".casefold(), tracker

    async def _jira(self, choice: _Choice) -> tuple[str, Tracker]:
        scope, secret = choice.scope, choice.scope[s.JIRA_SECRET]
        site = JiraSite(
            url=choice.value(s.JIRA_URL).rstrip("/"),
            project=choice.value(s.JIRA_PROJECT, choice.declared.project).upper(),
            email=choice.value(s.JIRA_EMAIL) if scope[s.JIRA_AUTH] == "cloud" else None,
            extra_jql=scope[s.JIRA_JQL] or "",
            pickup_status=scope[s.JIRA_PICKUP],
            done_status=scope[s.JIRA_DONE],
            reopen_status=scope[s.JIRA_REOPEN],
        )
        token = await self._token(choice, secret)
        client = self._clients.setdefault((site.url, site.email, token, secret), jira_client(site, token, secret))
        return f"{site.url.partition('://')[2]}/{site.project}".casefold(), self._kept(choice, Jira, client, site)

    async def _markdown(self, choice: _Choice) -> tuple[str, Tracker]:
        # People often state the whole pattern, such as `.scratch/<feature>/issues/`.
        path = choice.declared.path
        stated = d.Stated(path.value.partition("/<")[0].replace("\\", "/"), path.line) if path else None
        folder = posixpath.normpath(choice.value(s.FOLDER, stated, ".scratch"))
        return folder, self._kept(choice, LocalMarkdown, choice.files, folder, choice.triage)

    async def _token(self, choice: _Choice, secret: str) -> str:
        workspace = choice.scope.workspace.name
        if token := await self._secrets.get(secret, workspace, inherit=False):
            return token
        fix = f"Run `harmonic secret set {secret} --workspace {workspace}`."
        raise UnresolvedError("Tracker misconfigured", f"The Workspace's Secret {secret} is not set. {fix}")

    def _kept(self, choice: _Choice, make: Callable[..., T], *arguments: object) -> T:
        workspace, key = choice.scope.workspace.name, (make, arguments)
        if (known := self._adapters.get(workspace)) is None or known[0] != key:
            known = self._adapters[workspace] = key, make(*arguments)
        return cast(T, known[1])


async def triage_of(scope: Scope, repository: Repository) -> Triage:
    return _triage(scope, await _docs(Files(repository, scope.base_branch)))


async def _docs(files: Files) -> dict[str, bytes]:
    def path(name: str) -> str:
        return f"{d.FOLDER}/{name.casefold()}"

    found = await files.read(d.FOLDER, lambda name: path(name) in (d.TRACKER_FILE, d.LABELS_FILE))
    return {path(name): content for name, content in (found or {}).items()}


async def _declared(scope: Scope, repository: Repository, content: bytes | None) -> tuple[Via, d.Declaration]:
    if (kind := scope[s.KIND]) != "auto":
        return "Configured", d.Declaration(kind)
    if content is not None:
        return "Detected", d.declared_tracker(content)
    if (forge := (await detect(scope, repository)).kind) in NAMES:
        return "Code Repository", d.Declaration(cast(Kind, forge))
    raise UnresolvedError("No Tracker declared", f"Set {s.KIND.key}, or name one in {d.TRACKER_FILE}.")


def _triage(scope: Scope, docs: dict[str, bytes]) -> Triage:
    own = {role: label.strip() for role, setting in s.TRIAGE.items() if (label := scope[setting]) and label.strip()}
    return Triage(**d.declared_labels(docs.get(d.LABELS_FILE, b"")) | own)


def _checked(setting: Setting[str | None], stated: d.Stated) -> str:
    try:
        setting.read(stated.value)
    except InvalidError:
        raise FileError(d.TRACKER_FILE, stated.line, f"{stated.value[:60]!r} will not do. {setting.help}") from None
    return stated.value
