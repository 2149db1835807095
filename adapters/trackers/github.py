"""GitHub's issues. REST gives the lists, since an unchanged page is free, and GraphQL what REST lacks."""

from collections.abc import Sequence
from datetime import datetime
from urllib.parse import quote

from msgspec import Struct

from adapters.hosted import graphql
from adapters.hosted.client import Client
from adapters.hosted.graphql import Connection, Node
from adapters.hosted.history import Act, Person, outsider
from adapters.hosted.issues import CLAIM, Links, NumberedIssues
from domain.errors import NeedsOperatorError
from domain.trackers.port import Issue

_PAGE = {"per_page": 100}
_BLOCKERS = """query Blockers($ids: [ID!]!) { nodes(ids: $ids) { ... on Issue {
  number repository { nameWithOwner }
  blockedBy(first: 100) { nodes { number closed repository { nameWithOwner } } }
} } }"""
_EDITS = """query Edits($id: ID!, $after: String) { node(id: $id) { ... on Issue {
  userContentEdits(first: 100, after: $after) {
    nodes { editedAt editor { login __typename } } pageInfo { hasNextPage endCursor }
  }
} } }"""


class _User(Struct):
    login: str
    type: str = "User"


class _Named(Struct):
    name: str


class _Dependencies(Struct):
    total_blocked_by: int


class _Issue(Struct):
    number: int
    node_id: str
    title: str
    html_url: str
    repository_url: str
    state: str
    labels: list[_Named]
    user: _User | None
    author_association: str = "NONE"
    body: str | None = None
    state_reason: str | None = None
    type: _Named | None = None
    pull_request: dict[str, object] | None = None
    parent_issue_url: str | None = None
    issue_dependencies_summary: _Dependencies | None = None


class _Repository(Struct):
    url: str
    has_issues: bool


class _Event(Struct):
    event: str
    created_at: datetime
    actor: _User | None
    label: _Named | None = None


class _Comment(Struct):
    user: _User | None
    body: str = ""


class _Role(Struct):
    permission: str
    role_name: str = ""


class _Home(Node):
    name_with_owner: str


class _Blocker(Node):
    number: int
    closed: bool
    repository: _Home


class _Blocked(Node):
    number: int
    repository: _Home
    blocked_by: Connection[_Blocker]


class _Blockers(Node):
    nodes: list[_Blocked]


class _Editor(_User, rename={"type": "__typename"}):
    type: str = "User"


class _Edit(Node):
    edited_at: datetime
    editor: _Editor | None


class _Edited(Node):
    user_content_edits: Connection[_Edit]


class _Edits(Node):
    node: _Edited


class GitHub(NumberedIssues[_Issue]):
    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._name, self._path = client, repository, f"repos/{quote(repository)}"

    async def verify(self) -> str:
        await self._repository()
        await self._client.get(f"{self._path}/issues", list[_Issue], {"per_page": 1})
        return await self._account()

    async def _account(self) -> str:
        return (await self._client.get("user", _User)).login

    async def _repository(self) -> _Repository:
        """With its issues turned off, each of them answers 410 as a deleted one does."""
        repository = await self._client.get(self._path, _Repository)
        if not repository.has_issues:
            raise NeedsOperatorError(f"Issues are turned off in {self._name}. Turn them on, or pick another tracker.")
        return repository

    async def _open(self) -> list[_Issue]:
        await self._repository()
        oldest_first = {"state": "open", "sort": "created", "direction": "asc"}  # So a new issue changes one page.
        listed = await self._client.pages(f"{self._path}/issues", _Issue, {**oldest_first, **_PAGE})
        return [raw for raw in listed if raw.pull_request is None]

    async def _one(self, ref: str) -> _Issue | None:
        """Both a transferred issue and a renamed repository redirect. Where they end up tells them apart."""
        raw = await self._client.find(f"{self._path}/issues/{ref}", _Issue)
        home = await self._repository()
        return raw if raw and raw.repository_url == home.url and raw.pull_request is None else None

    def _issue(self, raw: _Issue) -> Issue:
        dropped = raw.state_reason in ("not_planned", "duplicate")
        return Issue(
            str(raw.number),
            raw.title,
            raw.body or "",
            raw.html_url,
            tuple(label.name for label in raw.labels if label.name.casefold() != CLAIM),
            "open" if raw.state == "open" else "dropped" if dropped else "done",
            epic=raw.type is not None and raw.type.name.casefold() == "epic",
        )

    async def _links(self, raws: Sequence[_Issue]) -> Links:
        links, blocked = Links({}, {}, {}, set()), []
        for raw in raws:
            if raw.author_association not in ("OWNER", "MEMBER", "COLLABORATOR"):
                links.by_outsiders.add(str(raw.number))
            home, _, parent = (raw.parent_issue_url or "").rpartition("/issues/")
            if home == raw.repository_url:
                links.parents[str(raw.number)] = parent
            if raw.issue_dependencies_summary and raw.issue_dependencies_summary.total_blocked_by:
                blocked.append(raw.node_id)
        for start in range(0, len(blocked), 100):
            found = await graphql.query(self._client, _BLOCKERS, {"ids": blocked[start : start + 100]}, _Blockers)
            for node in found.nodes:
                refs = links.blockers[str(node.number)] = []
                for blocker in filter(None, node.blocked_by.nodes):
                    if blocker.repository == node.repository:
                        refs.append(str(blocker.number))
                    elif not blocker.closed:
                        theirs = f"{blocker.repository.name_with_owner}#{blocker.number}"
                        links.elsewhere.setdefault(str(node.number), []).append(theirs)
        return links

    async def _outsider(self, raw: _Issue, label: str) -> str | None:
        markings, edits = [], []
        for event in await self._client.pages(f"{self._path}/issues/{raw.number}/events", _Event, _PAGE):
            if event.event == "renamed":
                edits.append(Act(event.created_at, _person(event.actor)))
            elif event.event == "labeled" and event.label and event.label.name.casefold() == label:
                markings.append(Act(event.created_at, _person(event.actor)))
        async for page in graphql.paged(
            self._client, _EDITS, {"id": raw.node_id}, _Edits, lambda page: page.node.user_content_edits.page_info
        ):
            edits += [Act(edit.edited_at, _person(edit.editor)) for edit in page.node.user_content_edits.nodes if edit]
        return await outsider(markings, edits, _person(raw.user), self._may_label)

    async def _may_label(self, person: Person) -> bool:
        """An app needs the same permission to write an issue as to label it. `permission` calls Triage `read`."""
        if person.id.endswith("[bot]") or person.id == await self._account():
            return True
        path = f"{self._path}/collaborators/{quote(person.id, safe='')}/permission"
        reply = await self._client.send("GET", path, allow=(403, 404))
        role = reply.read(_Role) if reply.status == 200 else _Role("none")
        return role.permission in ("admin", "write") or role.role_name == "triage"

    async def _mark(self, raw: _Issue, *, claimed: bool) -> None:
        path = f"{self._path}/issues/{raw.number}/labels"
        if claimed == any(label.name.casefold() == CLAIM for label in raw.labels):
            return
        if claimed:
            await self._client.send("POST", path, {"labels": [CLAIM]})
        else:
            await self._client.send("DELETE", f"{path}/{quote(CLAIM)}", allow=(404,))

    async def _our_comments(self, ref: str) -> list[str]:
        account = await self._account()
        comments = await self._client.pages(f"{self._path}/issues/{ref}/comments", _Comment, _PAGE)
        return [comment.body for comment in comments if comment.user and comment.user.login == account]

    async def _comment(self, ref: str, text: str) -> None:
        await self._client.send("POST", f"{self._path}/issues/{ref}/comments", {"body": text})

    async def _close(self, ref: str, done: bool) -> None:
        change = {"state": "closed", "state_reason": "completed" if done else "not_planned"}
        await self._client.send("PATCH", f"{self._path}/issues/{ref}", change)


def _person(user: _User | None) -> Person | None:
    """REST ends an app's login with `[bot]`, and GraphQL does not."""
    if user is None:
        return None
    login = f"{user.login.removesuffix('[bot]')}[bot]" if user.type == "Bot" else user.login
    return Person(login, login)
