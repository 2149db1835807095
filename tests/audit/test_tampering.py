import asyncio

import pytest

from adapters.signing import InstanceKey
from domain.errors import NeedsOperatorError
from domain.exports.retention import PRUNED, ArchivePruned
from domain.log import Origin
from domain.setup.state import INSTANCE, SETUP, SettingChanged
from domain.tasks.events import FilesArchived, TaskCreated
from domain.tasks.fold import TASK

REWORD = "state = convert_to(replace(convert_from(state, 'UTF8'), 'operator', 'somebody'), 'UTF8')"


def update(change, position=5):
    return lambda record: record.sql(f"UPDATE events SET {change} WHERE notification_id = {position}")


def delete(where):
    return lambda record: record.sql(f"DELETE FROM events WHERE notification_id {where}")


def shift(start, by):
    return lambda record: record.shift(start, by)


def forge(position):
    return lambda record: record.forge(position)


def rechain(record):
    record.rechain()


def moved(start, end):
    return update(f"notification_id = {end}", start)


CASES = {
    "an actor changed": ([update(REWORD)], "altered", 5),
    "the first event changed": ([update(REWORD, 1)], "altered", 1),
    "the last event changed": ([update(REWORD, 12)], "altered", 12),
    "moved to another stream": ([update("originator_id = 'setup-other'")], "altered", 5),
    "its hash changed": ([update("hash = sha256(hash)")], "altered", 5),
    "changed, and the chain worked out again": ([update(REWORD), rechain], "altered", 5),
    "removed": ([delete("= 5")], "removed", 5),
    "the first removed": ([delete("= 1")], "removed", 1),
    "removed, and the gap closed": ([delete("= 5"), shift(6, -1)], "removed", 5),
    "removed, the gap closed and the chain worked out again": ([delete("= 5"), shift(6, -1), rechain], "altered", 5),
    "two swapped": ([moved(5, 99), moved(6, 5), moved(99, 6)], "removed", 5),
    "inserted": ([shift(5, 1), forge(5)], "inserted", 5),
    "inserted, and the chain worked out again": ([shift(5, 1), forge(5), rechain], "altered", 5),
    "appended with the right hash": ([forge(13), rechain], "inserted", 13),
    "the tail cut": ([delete("> 8")], "truncated", 9),
    "the last event cut": ([delete("= 12")], "truncated", 12),
    "emptied": ([delete("> 0")], "truncated", 1),
    "the table dropped": ([lambda record: record.sql("DROP TABLE events")], "truncated", 1),
}


def first(report):
    assert not report.intact
    return report.findings[0].kind, report.findings[0].position


def test_an_untouched_log_is_intact_across_restarts(record):
    record.change_settings(2)
    report = record.verify()
    assert (report.intact, report.events, report.checkpoint.position, report.findings) == (True, 14, 14, [])


@pytest.mark.parametrize("case", CASES)
def test_tampering_is_named_at_its_first_event_and_no_later_start_covers_it_up(record, case):
    steps, kind, position = CASES[case]
    for step in steps:
        step(record)
    assert first(record.verify()) == (kind, position)
    for _ in range(2):
        record.change_settings(1, 2)
        assert first(record.verify()) == ("removed" if kind == "truncated" else kind, position)


@pytest.mark.parametrize("change", ["state = '\\xff00'", "state = NULL", "topic = 'no.such'", "topic = NULL"])
def test_an_event_that_can_no_longer_be_decoded_is_named(record, change):
    update(change)(record)
    assert [finding.message for finding in record.verify().findings] == ["Event 5 was altered."]


def test_an_old_fault_hides_no_new_one(record):
    delete("> 8")(record)
    record.change_settings(3)
    update(REWORD, 14)(record)
    assert [f.message for f in record.verify().findings] == ["Events 9 to 12 were removed.", "Event 14 was altered."]


def test_a_crash_before_the_checkpoint_was_written_is_no_tampering(record):
    before = (record.path / "checkpoint.json").read_bytes()
    record.change_settings(2)
    (record.path / "checkpoint.json").write_bytes(before)
    assert record.verify().intact
    record.change_settings(1)
    assert (record.verify().intact, record.verify().checkpoint.position) == (True, 15)


def test_a_checkpoint_cannot_be_wound_back_or_left_out(record):
    delete("> 8")(record)
    file = record.path / "checkpoint.json"
    file.write_text(file.read_text().replace('"position":12', '"position":8'))
    assert "signature does not match" in record.verify().findings[0].message
    file.unlink()
    assert "it is missing" in record.verify().findings[0].message


def test_a_checkpoint_kept_elsewhere_catches_a_history_rewritten_with_the_key(record):
    file = record.path / "checkpoint.json"
    kept = file.read_text()
    assert record.verify(earlier=kept).intact
    delete("> 8")(record)
    file.unlink()
    record.change_settings(6)
    assert record.verify().intact
    assert first(record.verify(earlier=kept)) == ("altered", 12)


def test_another_key_vouches_for_nothing(record, tmp_path):
    assert first(record.verify(key=InstanceKey.open(tmp_path).public_key)) == ("signature", None)


def test_a_lost_key_is_not_quietly_replaced(record):
    (record.path / "signing.key").rename(record.path / "backup")
    with pytest.raises(NeedsOperatorError, match="Put it back from a backup"):
        record.change_settings(1)
    (record.path / "backup").rename(record.path / "signing.key")
    assert record.verify().intact


def test_a_running_service_does_not_write_on_after_someone_elses_event(record):
    async def run():
        async with record.started() as journal:
            record.forge(13)
            await journal.record(Origin("operator"), SETUP, INSTANCE, [SettingChanged("attempts.max", 1, None)])

    with pytest.raises(NeedsOperatorError, match="Something else wrote to the log"):
        asyncio.run(run())


def test_archive_files_that_were_altered_or_lost_are_named_and_pruned_ones_excused(record):
    folder = record.archive.of("shop", 1)
    for name in ("a/kept.txt", "a/altered.txt", "a/lost.txt", "a/linked.txt", "a/pruned.txt"):
        folder.write(name, "the same")
    created = TaskCreated(1, "shop", "t", "p", True, {}, ())
    record.write(TASK, 1, [created, FilesArchived(asyncio.run(folder.seal([])))])
    assert (record.verify().intact, record.verify().files) == (True, 5)
    record.write(PRUNED, 1, [ArchivePruned(1, "shop", ("a/pruned.txt",), 8, "age")])
    folder.path("a/pruned.txt").unlink()
    report = record.verify()
    assert (report.intact, report.files, [(p.task_id, p.files) for p in report.pruned]) == (
        True,
        4,
        [(1, ["a/pruned.txt"])],
    )
    folder.write("a/altered.txt", "the sane")
    folder.path("a/lost.txt").unlink()
    folder.path("a/linked.txt").rename(record.path / "outside")
    (folder.root / "a/linked.txt").symlink_to(record.path / "outside")
    assert [(f.kind, f.task_id, f.file, f.position) for f in record.verify().findings] == [
        ("file_altered", 1, "a/altered.txt", 14),
        ("file_altered", 1, "a/linked.txt", 14),
        ("file_missing", 1, "a/lost.txt", 14),
    ]
