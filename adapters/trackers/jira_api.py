"""Jira's REST API, with the differences between Cloud (version 3) and Data Center (version 2) kept in here."""

import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from adapters.hosted.client import MAX_PAGES, Access, Client
from adapters.trackers.jira_text import Adf, document, markdown
from domain.errors import NeedsOperatorError, UnavailableError
from domain.log import Value

T = TypeVar("T")

_FIELDS = ("summary", "description", "labels", "status", "resolution", "issuetype", "parent", "issuelinks")
_EPIC_LINK = "com.pyxis.greenhopper.jira:gh-epic-link"
_PAGE_OF_SITE = re.compile(r"(?<=\.atlassian\.net)/.*|(?<!/)/(browse|secure|projects|rest)(/.*)?$|/+$")


class JiraSite(Value, frozen=True):
    """With no `email` it is Data Center."""

    url: str
    project: str
    email: str | None = None
    extra_jql: str | None = None
    pickup_status: str | None = None
    done_status: str | None = None
    reopen_status: str | None = None

    @property
    def root(self) -> str:
        """People paste the address of whichever page they have open."""
        return _PAGE_OF_SITE.sub("", self.url)


def jira_client(site: JiraSite, token: str, secret: str) -> Client:
    if site.email:
        pair = b64encode(f"{site.email.strip()}:{token.strip()}".encode()).decode()
        access = Access(f"{site.root}/rest/api/3", pair, "Basic")
        return Client("Jira", access, fix=f"Check the email address, and put a current API token in {secret}.")
    access = Access(f"{site.root}/rest/api/2", token.strip())
    return Client("Jira", access, fix=f"Put a current personal access token in {secret}.")


class _Json(Struct, rename="camel"):
    pass


class Named(_Json):
    name: str
    id: str = ""


class Keyed(_Json):
    key: str


class Status(_Json):
    name: str
    status_category: Keyed


class User(_Json):
    display_name: str = ""
    account_id: str = ""
    name: str = ""

    @property
    def id(self) -> str:
        return self.account_id or self.name


class Kind(_Json):
    name: str
    hierarchy_level: int = 0


class _Outline(_Json):
    status: Status


class Other(Keyed):
    fields: _Outline


class _LinkType(_Json):
    name: str
    inward: str = ""


class Link(_Json):
    type: _LinkType
    inward_issue: Other | None = None


class Fields(_Outline):
    summary: str
    issuetype: Kind
    labels: list[str] | None = None
    resolution: Named | None = None
    parent: Keyed | None = None
    issuelinks: list[Link] | None = None


class Found(Keyed):
    fields: Fields
    body: str
    epic_link: str | None


class Item(_Json):
    field: str
    from_string: str | None = None
    to_string: str | None = None


class Change(_Json):
    created: datetime
    items: list[Item]
    author: User | None = None


class Screened(_Json):
    allowed_values: list[dict[str, Any]] = []


class Transition(_Json):
    id: str
    to: Status
    fields: dict[str, Screened] = {}


class _Raw(Keyed):
    fields: dict[str, Any]


class _Results(_Json):
    issues: list[_Raw]
    total: int = 0
    next_page_token: str | None = None


class _Comment(_Json):
    body: Adf | str | None = None
    author: User | None = None


class _Field(_Json):
    id: str
    schema: dict[str, Any] | None = None


class _Workflow(_Json):
    statuses: list[Status]


class JiraApi:
    def __init__(self, client: Client, site: JiraSite) -> None:
        self._client, self._site, self._cloud = client, site, bool(site.email)
        self.project = site.project.upper()
        self._epic_links: list[str] | None = [] if self._cloud else None
        self._browse: str | None = None if "/ex/jira/" in site.root else site.root

    async def myself(self) -> User:
        """With an expired token most calls succeed, as an anonymous user who sees nothing. This one fails."""
        return await self._client.get("myself", User)

    async def statuses(self) -> dict[str, Status]:
        """By folded name. It raises unless the account is signed in and can see the project."""
        await self.myself()
        if (key := (await self._client.get(f"project/{self.project}", Keyed)).key) != self.project:
            raise NeedsOperatorError(f"The Jira project {self.project} now has the key {key}. Set that as its key.")
        workflows = await self._client.get(f"project/{self.project}/statuses", list[_Workflow])
        return {status.name.casefold(): status for workflow in workflows for status in workflow.statuses}

    async def browse_url(self) -> str:
        """A scoped token works only through Atlassian's gateway, which has no pages."""
        self._browse = self._browse or str((await self._client.get("serverInfo", dict[str, Any]))["baseUrl"])
        return f"{self._browse}/browse"

    async def search(self, jql: str, *, forgiving: bool = False) -> list[Found]:
        """`forgiving` finds nothing where Jira refuses the query, as it does one that names a deleted issue."""
        found: list[Found] = []
        ask: dict[str, object] = {"jql": jql, "fields": await self._fields(), "maxResults": 100}
        for _ in range(MAX_PAGES):
            path = "search/jql" if self._cloud else "search"
            reply = await self._client.send("POST", path, ask, allow=(400,) if forgiving else ())
            if reply.status == 400:
                return []
            page = reply.read(_Results)
            found += map(self._found, page.issues)
            if not (page.next_page_token if self._cloud else len(found) < page.total):
                return found
            if not (self._cloud or page.issues):
                raise UnavailableError("Jira's search ended short of its own total. Harmonic will try again.")
            ask |= {"nextPageToken": page.next_page_token} if self._cloud else {"startAt": len(found)}
        raise NeedsOperatorError(f"Jira lists more than {MAX_PAGES} pages of issues. Narrow them with Extra JQL.")

    async def issue(self, key: str) -> Found | None:
        """An issue that moved to another project answers under its new key."""
        raw = await self._client.find(_at(key), _Raw, {"fields": ",".join(await self._fields())})
        return self._found(raw) if raw and raw.key == key else None

    async def history(self, key: str) -> list[Change]:
        """Oldest first. Cloud cuts the expanded changelog short, and Data Center has no other."""
        if self._cloud:
            changes = await self._all(f"{_at(key)}/changelog", "values", Change)
        else:
            whole = await self._client.get(_at(key), dict[str, Any], {"fields": "summary", "expand": "changelog"})
            changes = _read(whole.get("changelog", {}).get("histories"), list[Change])
        return sorted(changes, key=lambda change: change.created)

    async def may_edit(self, key: str, user: str) -> bool:
        """Jira tells this only to a project's administrators."""
        ask = {"permissions": "EDIT_ISSUE", "issueKey": key, "accountId" if self._cloud else "username": user}
        reply = await self._client.send("GET", "user/permission/search", params=ask, allow=(400, 401, 403, 404))
        return reply.status == 200 and any(found.id == user for found in reply.read(list[User]))

    async def transitions(self, key: str) -> list[Transition]:
        listed = await self._client.get(f"{_at(key)}/transitions", dict[str, Any], {"expand": "transitions.fields"})
        return _read(listed.get("transitions"), list[Transition])

    async def move(self, key: str, transition: Transition, resolution: str | None) -> None:
        fields = {"fields": {"resolution": {"name": resolution}}} if resolution else {}
        await self._client.send("POST", f"{_at(key)}/transitions", {"transition": {"id": transition.id}, **fields})

    async def comments_by(self, key: str, user: User) -> list[str]:
        comments = await self._all(f"{_at(key)}/comment", "comments", _Comment)
        return [markdown(comment.body) for comment in comments if comment.author and comment.author.id == user.id]

    async def comment(self, key: str, text: str) -> None:
        await self._client.send("POST", f"{_at(key)}/comment", {"body": document(text) if self._cloud else text})

    async def _all(self, path: str, name: str, item: type[T]) -> list[T]:
        items: list[T] = []
        for _ in range(MAX_PAGES):
            page = await self._client.get(path, dict[str, Any], {"startAt": len(items), "maxResults": 100})
            items += _read(page.get(name), list[item])  # type: ignore[valid-type]
            if len(items) >= _read(page.get("total"), int):
                return items
            if not page[name]:
                break
        raise UnavailableError(f"Jira's list at {path} ended short of its own total. Harmonic will try again.")

    async def _fields(self) -> Sequence[str]:
        """On Data Center, Epic Link is a custom field whose id differs from site to site."""
        if self._epic_links is None:
            await self.myself()
            fields = await self._client.get("field", list[_Field])
            self._epic_links = [field.id for field in fields if (field.schema or {}).get("custom") == _EPIC_LINK]
        return [*_FIELDS, *self._epic_links]

    def _found(self, raw: _Raw) -> Found:
        epic = next((raw.fields[field] for field in self._epic_links or () if raw.fields.get(field)), None)
        text = raw.fields.get("description")
        body = markdown(text if isinstance(text, str | None) else _read(text, Adf))
        return Found(raw.key, _read(raw.fields, Fields), body, _read(epic, str) if epic else None)


def _at(key: str) -> str:
    return f"issue/{quote(key, safe='')}"


def _read(value: object, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise UnavailableError(f"Jira did not answer as its API does ({error}). Check its auth mode.") from None
