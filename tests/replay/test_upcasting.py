from typing import ClassVar

import pytest

from adapters.store.mapper import EntryMapper
from domain.errors import NeedsOperatorError
from domain.log import Event
from domain.tasks.events import TaskCreated


class Painted(Event, frozen=True, tag="shed.painted"):
    """Version 1 had one `colour`, version 2 a list of them, and version 3 counts coats as well."""

    version: ClassVar[int] = 3
    colours: tuple[str, ...]
    coats: int

    @classmethod
    def upcast(cls, version, data):
        return {"colours": [data["colour"]]} if version == 1 else data | {"coats": 1}


def read(topic, version, data, mapper=None):
    state = b'{"v":%d,"at":"2026-03-01T14:30:00Z","actor":"operator","cause":null,"correlation":"c","data":%b}'
    return (
        (mapper or EntryMapper({Painted.topic(): Painted})).entry(7, "task-1", 1, topic, state % (version, data)).event
    )


@pytest.mark.parametrize(
    ("version", "data"),
    [
        (1, b'{"type":"shed.painted","colour":"red"}'),
        (2, b'{"type":"shed.painted","colours":["red"]}'),
        (3, b'{"type":"shed.painted","colours":["red"],"coats":1}'),
    ],
)
def test_old_bytes_are_raised_through_each_version_to_todays_event(version, data):
    assert read("shed.painted", version, data) == Painted(("red",), 1)


def test_the_first_stored_shape_of_a_created_task_still_reads():
    data = (
        b'{"type":"task.created","id":1,"workspace":"w","title":"t","prompt":"p","draft":true,"pins":{},"blockers":[2]}'
    )
    assert read("task.created", 1, data, EntryMapper()) == TaskCreated(1, "w", "t", "p", True, {}, (2,))


@pytest.mark.parametrize(("topic", "version"), [("shed.painted", 4), ("shed.razed", 1)])
def test_an_event_from_a_newer_harmonic_is_refused(topic, version):
    with pytest.raises(NeedsOperatorError, match="Upgrade this one"):
        read(topic, version, b"{}")
