"""GitLab's issues and tasks. REST has links only an issue at a time, so those come from GraphQL's work items."""

import re
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import quote

from msgspec import Struct, field

from adapters.hosted import graphql
from adapters.hosted.client import Client
from adapters.hosted.graphql import Connection, Node
from adapters.hosted.history import Act, Person, outsider
from adapters.hosted.issues import CLAIM, Links, NumberedIssues
from domain.trackers.port import Issue

_PAGE = {"per_page": 100}
_PLANNER = 15
_WONT_FIX = "wontfix"
"""GitLab's API has no reason for closing, so this label stands for one."""

# An edit that also ticks a box leaves only the checklist note (Issuable::CommonSystemNotesService).
_EDIT = re.compile(r"(<p>)?(changed the description|changed title from|marked the (checklist item|task))")
_QUICK_ACTION = re.compile(r"^(?=/)", re.MULTILINE)
# The BLOCKED_BY filter is left out because the Community Edition's schema lacks it.
_LINKS = """query Links($path: ID!, $after: String) { project(fullPath: $path) {
  fullPath
  workItems(state: opened, first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { iid widgets {
      ... on WorkItemWidgetHierarchy { parent { ...Item } }
      ... on WorkItemWidgetLinkedItems { linkedItems { nodes { linkType workItem { ...Item } } } }
    } }
  }
} }
fragment Item on WorkItem { iid state namespace { fullPath } }"""


class _User(Struct):
    id: int
    username: str


class _Urls(Struct):
    closed_as_duplicate_of: str | None = None


class _Issue(Struct):
    iid: int
    title: str
    description: str | None
    web_url: str
    state: str
    labels: list[str]
    author: _User | None
    moved_to_id: int | None = None
    urls: _Urls = field(name="_links", default_factory=_Urls)


class _Project(Struct):
    path_with_namespace: str


class _Note(Struct):
    body: str
    author: _User | None
    created_at: datetime
    system: bool


class _Label(Struct):
    name: str


class _LabelEvent(Struct):
    action: str
    created_at: datetime
    user: _User | None
    label: _Label | None


class _Member(Struct):
    id: int
    access_level: int


class _Namespace(Node):
    full_path: str


class _Item(Node):
    iid: str
    state: str
    namespace: _Namespace | None


class _Link(Node):
    link_type: str
    work_item: _Item | None


class _Widget(Node):
    parent: _Item | None = None
    linked_items: Connection[_Link] | None = None


class _WorkItem(Node):
    iid: str
    widgets: list[_Widget]


class _WorkItems(_Namespace):
    work_items: Connection[_WorkItem]


class _Linked(Node):
    project: _WorkItems


class GitLab(NumberedIssues[_Issue]):
    def __init__(self, client: Client, project: str) -> None:
        self._client, self._path = client, f"projects/{quote(project, safe='')}"

    async def verify(self) -> str:
        await self._check_access()
        return (await self._client.get("user", _User)).username

    async def _check_access(self) -> None:
        await self._client.get(f"{self._path}/issues", list[_Issue], {"per_page": 1})

    async def _open(self) -> list[_Issue]:
        oldest_first = {"state": "opened", "order_by": "created_at", "sort": "asc"}
        return await self._client.pages(f"{self._path}/issues", _Issue, {**oldest_first, **_PAGE})

    async def _one(self, ref: str) -> _Issue | None:
        raw = await self._client.find(f"{self._path}/issues/{ref}", _Issue)
        if raw is None:
            await self._check_access()
        return None if raw is None or (raw.moved_to_id and raw.state != "opened") else raw

    def _issue(self, raw: _Issue) -> Issue:
        dropped = raw.urls.closed_as_duplicate_of or _WONT_FIX in map(str.casefold, raw.labels)
        return Issue(
            str(raw.iid),
            raw.title,
            raw.description or "",
            raw.web_url,
            tuple(label for label in raw.labels if label != CLAIM),
            "open" if raw.state == "opened" else "dropped" if dropped else "done",
        )

    async def _links(self, raws: Sequence[_Issue]) -> Links:
        links = Links({}, {}, {}, await self._by_outsiders([raw for raw in raws if not raw.labels]))
        path = (await self._client.get(self._path, _Project)).path_with_namespace  # GraphQL takes no id or old path.
        async for page in graphql.paged(
            self._client, _LINKS, {"path": path}, _Linked, lambda page: page.project.work_items.page_info
        ):
            for item in filter(None, page.project.work_items.nodes):
                for widget in item.widgets:
                    _note_links(links, item.iid, widget, page.project.full_path)
        return links

    async def _by_outsiders(self, raws: Sequence[_Issue]) -> set[str]:
        authors, trusted = sorted({raw.author.id for raw in raws if raw.author}), set[int]()
        for start in range(0, len(authors), 100):
            ask = {"user_ids": ",".join(map(str, authors[start : start + 100]))}
            members = await self._client.pages(f"{self._path}/members/all", _Member, {**ask, **_PAGE})
            trusted |= {member.id for member in members if member.access_level >= _PLANNER}
        return {str(raw.iid) for raw in raws if not (raw.author and raw.author.id in trusted)}

    async def _outsider(self, raw: _Issue, label: str) -> str | None:
        events = await self._client.pages(f"{self._path}/issues/{raw.iid}/resource_label_events", _LabelEvent, _PAGE)
        markings = [
            Act(event.created_at, _person(event.user))
            for event in events
            if event.action == "add" and event.label and event.label.name.casefold() == label
        ]
        notes = await self._notes(str(raw.iid))
        edits = [Act(note.created_at, _person(note.author)) for note in notes if note.system and _EDIT.match(note.body)]
        return await outsider(markings, edits, _person(raw.author), self._may_label)

    async def _may_label(self, person: Person) -> bool:
        reply = await self._client.send("GET", f"{self._path}/members/all/{person.id}", allow=(403, 404))
        return reply.status == 200 and reply.read(_Member).access_level >= _PLANNER

    async def _mark(self, raw: _Issue, *, claimed: bool) -> None:
        if claimed != (CLAIM in raw.labels):
            change = {"add_labels" if claimed else "remove_labels": CLAIM}
            await self._client.send("PUT", f"{self._path}/issues/{raw.iid}", change)

    async def _notes(self, ref: str) -> list[_Note]:
        return await self._client.pages(f"{self._path}/issues/{ref}/notes", _Note, {"sort": "asc", **_PAGE})

    async def _our_comments(self, ref: str) -> list[str]:
        account = await self._client.get("user", _User)
        return [note.body for note in await self._notes(ref) if note.author == account]

    async def _comment(self, ref: str, text: str) -> None:
        """A line that starts with a slash would be run as a quick action."""
        await self._client.send("POST", f"{self._path}/issues/{ref}/notes", {"body": _QUICK_ACTION.sub(r"\\", text)})

    async def _close(self, ref: str, done: bool) -> None:
        change = {"state_event": "close", "remove_labels" if done else "add_labels": _WONT_FIX}
        await self._client.send("PUT", f"{self._path}/issues/{ref}", change)


def _note_links(links: Links, ref: str, widget: _Widget, project: str) -> None:
    if widget.parent and widget.parent.namespace == _Namespace(project):
        links.parents[ref] = widget.parent.iid
    for link in filter(None, widget.linked_items.nodes if widget.linked_items else ()):
        if link.link_type != "is_blocked_by" or not (blocker := link.work_item) or not blocker.namespace:
            continue
        if blocker.namespace.full_path == project:
            links.blockers.setdefault(ref, []).append(blocker.iid)
        elif blocker.state == "OPEN":
            links.elsewhere.setdefault(ref, []).append(f"{blocker.namespace.full_path}#{blocker.iid}")


def _person(user: _User | None) -> Person | None:
    return Person(str(user.id), user.username) if user else None
