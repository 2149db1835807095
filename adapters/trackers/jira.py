"""Jira's issues, on Cloud and Data Center. Claiming, releasing and closing are moves in the project's workflow."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from msgspec.structs import replace

from adapters.hosted.client import Client
from adapters.hosted.history import Act, Person, outsider
from adapters.hosted.issues import gone, held_by
from adapters.trackers.jira_api import Change, Found, JiraApi, JiraSite, Other, Status, Transition, jira_client
from adapters.trackers.jira_text import clause
from domain.errors import NeedsOperatorError
from domain.text import listing
from domain.trackers.port import Issue

__all__ = ["Jira", "JiraSite", "jira_client"]

_DROPPED = re.compile(
    r"won.?t (do|fix)|will not|not (planned|needed|doing|a bug)|duplicate|can.?(no)?t reproduce"
    r"|cancel|declined|rejected|invalid|obsolete|abandoned|^incomplete",
    re.IGNORECASE,
)
_DONE = re.compile(r"done|fixed|resolved|closed|completed?", re.IGNORECASE)


class Jira:
    def __init__(self, client: Client, site: JiraSite) -> None:
        self._api, self._site = JiraApi(client, site), site

    async def verify(self) -> str:
        statuses, site = await self._api.statuses(), self._site
        for role, name in (("Pickup", site.pickup_status), ("Done", site.done_status), ("Reopen", site.reopen_status)):
            if name and _fold(name) not in statuses:
                known = listing([status.name for status in statuses.values()], 12)
                raise NeedsOperatorError(f"The {role} status {name!r} is not in {self._api.project}. It has {known}.")
        await self._api.search(self._jql("created >= -1m"))
        user = await self._api.myself()
        return user.display_name or user.id

    async def poll(self, watched: Collection[str]) -> list[Issue]:
        filtered = bool(clause(self._site.extra_jql or ""))
        try:
            listed = await self._api.search(self._jql("statusCategory != Done"))
        except NeedsOperatorError:
            await self._api.statuses()  # An expired token or a wrong key is the better explanation.
            raise
        await self._api.statuses()  # Afterwards, since a token that expires midway only shortens the answer.
        browse = await self._api.browse_url()
        raws = {raw.key: raw for raw in listed if self._is_ours(raw.key)}
        missing = [ref for ref in watched if ref not in raws]
        batched = await self._still_open(missing) if filtered else {}
        raws |= {ref: raw for ref in missing if (raw := batched.get(ref) or await self._own(ref))}
        found = {}
        for key, raw in raws.items():
            unseen = [one.key for one in _blockers(raw) if one.key not in raws and not self._is_over(one.fields.status)]
            found[key] = replace(self._issue(raw, browse), held=held_by(unseen))
        for key in raws.keys() & missing if filtered else ():
            if not _named(raws[key].fields.status.name, self._site.pickup_status):  # Our own claim may take it out.
                found[key] = replace(found[key], held="Its issue no longer matches Extra JQL.")
        return [*found.values(), *(gone(ref) for ref in missing if ref not in found)]

    async def issue(self, ref: str) -> Issue:
        if (raw := await self._own(ref)) is None:
            return gone(ref)
        issue = self._issue(raw, await self._api.browse_url())
        return replace(issue, state="done") if issue.state == "open" and await self._is_past_done(raw) else issue

    async def edited_by_outsider(self, ref: str, label: str) -> str | None:
        """Labels and text need the same permission, but a transition's screen or a portal can change text without."""
        markings, edits, trusted = [], [], {(await self._api.myself()).id}
        for change in await self._api.history(ref):
            act = Act(change.created, _person(change))
            for item in change.items:
                if item.field in ("summary", "description"):
                    edits.append(act)
                elif item.field == "labels":
                    trusted |= {act.by.id} if act.by else set()
                    added = set(_fold(item.to_string).split()) - set(_fold(item.from_string).split())
                    markings += [act] if _fold(label) in added else []

        async def may_label(person: Person) -> bool:
            return person.id in trusted or await self._api.may_edit(ref, person.id)

        return await outsider(markings, edits, Person("", ""), may_label)

    async def claim(self, ref: str) -> None:
        if (pickup := self._site.pickup_status) and (raw := await self._own(ref)):
            status = raw.fields.status
            if not (self._is_over(status) or _named(status.name, pickup)):
                await self._move_to(raw, pickup)

    async def release(self, ref: str) -> None:
        """It undoes only our own move."""
        raw = await self._own(ref) if self._site.pickup_status else None
        if raw is None or not _named(raw.fields.status.name, self._site.pickup_status):
            return
        history, account = await self._api.history(ref), await self._api.myself()
        moves = [(change.author, item) for change in history for item in change.items if item.field == "status"]
        if moves and (author := moves[-1][0]) and author.id == account.id:
            back = self._site.reopen_status or moves[-1][1].from_string or ""
            if not _named(raw.fields.status.name, back):
                await self._move_to(raw, back)

    async def comment(self, ref: str, text: str, key: str) -> None:
        marker = f"(Harmonic {key})"
        if await self._own(ref):
            ours = await self._api.comments_by(ref, await self._api.myself())
            if not any(marker in made for made in ours):
                await self._api.comment(ref, f"{text}\n\n{marker}")

    async def close(self, ref: str, *, done: bool) -> None:
        raw = await self._own(ref)
        if raw is None or self._is_over(raw.fields.status) or await self._is_past_done(raw):
            return
        offered, named = await self._api.transitions(ref), self._site.done_status
        ending = [one for one in offered if one.to.status_category.key == "done"]
        dropping = [one for one in ending if _DROPPED.search(one.to.name)]
        finishing = [one for one in ending if one not in dropping]
        finishing.sort(key=lambda one: not _DONE.fullmatch(one.to.name))
        configured = [one for one in offered if _named(one.to.name, named)]
        if done:
            choices = configured if named else finishing
        else:
            choices = [*dropping, *(one for one in finishing if _resolution(one, False)), *finishing, *configured]
        if not choices:
            raise _no_way(raw, repr(named) if named else "a done status", offered)
        await self._api.move(ref, choices[0], _resolution(choices[0], done) or _resolution(choices[0], True))

    async def _move_to(self, raw: Found, status: str) -> None:
        offered = await self._api.transitions(raw.key)
        if (transition := next((one for one in offered if _named(one.to.name, status)), None)) is None:
            raise _no_way(raw, repr(status), offered)
        await self._api.move(raw.key, transition, None)

    async def _own(self, ref: str) -> Found | None:
        if (raw := await self._api.issue(ref)) is None:
            await self._api.statuses()
        return raw

    async def _still_open(self, refs: list[str]) -> Mapping[str, Found]:
        found: dict[str, Found] = {}
        for start in range(0, len(refs), 100):
            keys = ", ".join(f'"{ref}"' for ref in refs[start : start + 100])
            listed = await self._api.search(f"key in ({keys}) AND statusCategory != Done", forgiving=True)
            found |= {raw.key: raw for raw in listed}
        return found

    async def _is_past_done(self, raw: Found) -> bool:
        """With a Done status such as In Review, a move onwards to Testing is no reopening."""
        site = self._site
        if not site.done_status or raw.fields.status.status_category.key != "indeterminate":
            return False
        categories = {name: status.status_category.key for name, status in (await self._api.statuses()).items()}
        if categories.get(_fold(site.done_status), "done") == "done":
            return False
        changes = await self._api.history(raw.key)
        visited = [_fold(item.to_string) for change in changes for item in change.items if item.field == "status"]
        for name in reversed(visited):
            if categories.get(name) == "new" or _named(name, site.pickup_status) or _named(name, site.reopen_status):
                return False
            if _named(name, site.done_status):
                return True
        return False

    def _jql(self, condition: str) -> str:
        extra = clause(self._site.extra_jql or "")
        return f'project = "{self._api.project}" AND {condition}{f" AND ({extra})" if extra else ""} ORDER BY key ASC'

    def _is_ours(self, key: str) -> bool:
        return re.fullmatch(rf"{self._api.project}-\d+", key) is not None

    def _is_over(self, status: Status) -> bool:
        return status.status_category.key == "done" or _named(status.name, self._site.done_status)

    def _issue(self, raw: Found, browse: str) -> Issue:
        fields = raw.fields
        state: Literal["open", "done", "dropped"] = "open"
        if self._is_over(fields.status):
            reasons = (fields.status.name, fields.resolution.name if fields.resolution else "")
            state = "dropped" if any(map(_DROPPED.search, reasons)) else "done"
        return Issue(
            raw.key,
            fields.summary,
            raw.body,
            f"{browse}/{raw.key}",
            tuple(fields.labels or ()),
            state,
            fields.parent.key if fields.parent else raw.epic_link,
            tuple(blocker.key for blocker in _blockers(raw)),
            fields.issuetype.hierarchy_level > 0 or _fold(fields.issuetype.name) == "epic",
        )


def _blockers(raw: Found) -> list[Other]:
    return [
        link.inward_issue
        for link in raw.fields.issuelinks or ()
        if link.inward_issue and (_fold(link.type.name) == "blocks" or _fold(link.type.inward) == "is blocked by")
    ]


def _resolution(transition: Transition, done: bool) -> str | None:
    """Jira refuses a resolution unless the transition's screen has that field."""
    screen = transition.fields.get("resolution")
    names = [str(value.get("name")) for value in screen.allowed_values] if screen else []
    fitting = [name for name in names if done != bool(_DROPPED.search(name))]
    return min(fitting, key=lambda name: not (_DONE.fullmatch(name) or _fold(name).startswith("won")), default=None)


def _no_way(raw: Found, goal: str, offered: Iterable[Transition]) -> NeedsOperatorError:
    names = listing([one.to.name for one in offered], 12)
    fix = f"It can go to {names}." if names else "The account may lack the Transition Issues permission."
    return NeedsOperatorError(f"Jira offers {raw.key} no move from {raw.fields.status.name!r} to {goal}. {fix}")


def _person(change: Change) -> Person | None:
    return Person(change.author.id, change.author.display_name or change.author.id) if change.author else None


def _fold(name: str | None) -> str:
    return (name or "").strip().casefold()


def _named(name: str, wanted: str | None) -> bool:
    return wanted is not None and _fold(name) == _fold(wanted)
