"""Reading an issue's history for text that nobody with the right to mark it has stood behind."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from typing import NamedTuple


class Person(NamedTuple):
    """`id` is what the tracker looks permissions up by."""

    id: str
    name: str


class Act(NamedTuple):
    at: datetime
    by: Person | None


async def outsider(
    markings: Iterable[Act], edits: Iterable[Act], author: Person | None, may_label: Callable[[Person], Awaitable[bool]]
) -> str | None:
    """Doubt counts against the editor: an edit in the very second of the marking, no marking, a deleted account.

    So does an author's own marking, since an issue template labels in the name of whoever fills it in.
    """
    marking = max(markings, key=lambda act: act.at, default=None)
    suspects = [edit.by for edit in edits if marking is None or edit.at >= marking.at]
    if marking and marking.by == author:
        suspects.append(author)
    for person in dict.fromkeys(suspects):
        if person is None:
            return "A deleted account"
        if not await may_label(person):
            return person.name
    return None
