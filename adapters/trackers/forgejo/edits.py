"""Who changed an issue after it was labelled. Besides those who may write, only its author can."""

import html
import re
from datetime import datetime

from msgspec import Struct

from adapters.hosted.client import Client
from adapters.trackers.forgejo import wire

_REVISION = re.compile(r"<strong>(.*?)</strong>.*?datetime=\"([^\"]+)\"", re.DOTALL)
_NOT_SHOWN = (302, 303, 401, 403, 404)


class _Revision(Struct):
    name: str
    value: int


class _History(Struct):
    results: list[_Revision] | None = None


async def writers_of(client: Client, repository: str) -> set[str]:
    """Unlike a collaborator's permissions, this list is shown to an account that is no administrator."""
    return {user.login for user in await client.get(f"repos/{repository}/assignees", list[wire.User])}


async def outsider(client: Client, repository: str, issue: wire.Issue, label: str) -> str | None:
    writers = await writers_of(client, repository)
    author = issue.user
    if author is None or author.login in writers:
        return None
    timeline = await wire.uncounted(client, f"repos/{repository}/issues/{issue.number}/timeline", wire.Comment)
    marks = [row for row in timeline if row.body == "1" and row.label and row.label.name.casefold() == label.casefold()]
    if not marks:
        return None
    mark = max(marks, key=lambda row: row.id)
    theirs = [row for row in timeline if row.user is None or row.user.login == author.login]
    # An issue template puts labels on in the name of whoever fills it in.
    if mark in theirs or any(row.type == "change_title" and row.id > mark.id for row in theirs):
        return author.login
    edits = await _edits(client, repository, issue.number)
    if edits is None:
        return f"Possibly {author.login}" if issue.updated_at > mark.created_at else None
    # Times are whole seconds, so a tie counts. A server may show full names, which people choose for themselves.
    trusted = writers - {author.full_name.strip()}
    return author.login if any(at >= mark.created_at and name not in trusted for name, at in edits) else None


async def _edits(client: Client, repository: str, number: int) -> list[tuple[str, datetime]] | None:
    """The API has no history of a body. The web pages' own list has, and is shown for public repositories only."""
    path = f"../../{repository}/issues/{number}/content-history/list"
    reply = await client.send("GET", path, allow=_NOT_SHOWN)
    if reply.status in _NOT_SHOWN or "json" not in reply.headers.get("content-type", ""):
        return None
    edits = []
    for revision in sorted(reply.read(_History).results or (), key=lambda one: one.value)[1:]:
        if not (found := _REVISION.search(revision.name)):
            return None
        edits.append((html.unescape(found[1]), datetime.fromisoformat(html.unescape(found[2]))))
    return edits
