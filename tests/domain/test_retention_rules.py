from datetime import UTC, datetime, timedelta

from domain.exports.retention import Kept, overdue
from domain.setup.state import Setup, Workspace

NOW = datetime(2030, 1, 31, tzinfo=UTC)
DAYS, SIZE = "archive.retention.days", "archive.retention.maxMegabytes"


def kept(task_id, days, megabytes=1, workspace="a", awaited=False):
    return Kept(task_id, workspace, megabytes << 20, None if days is None else NOW - timedelta(days), awaited)


def pruned(archives, shared, **own):
    setup = Setup(None, {name: Workspace(name, f"/{name}", "main", own.get(name, {})) for name in "abc"}, shared)
    return [(archive.task_id, limit) for archive, limit in overdue(setup, archives, NOW)]


def test_with_no_limit_everything_is_kept():
    assert pruned([kept(1, 9999, 9999)], {}) == []


def test_the_oldest_go_until_the_rest_fit():
    archives = [kept(1, 2), kept(2, 40), kept(3, 3, workspace="b"), kept(4, 1)]
    assert pruned(archives, {DAYS: 30, SIZE: 2}) == [(2, "age"), (3, "size")]


def test_what_is_in_progress_or_just_ended_or_awaited_counts_and_is_never_pruned():
    archives = [kept(1, None), kept(2, 59 / 1440), kept(3, 99, awaited=True), kept(4, 61 / 1440)]
    assert pruned(archives, {SIZE: 3}) == pruned(archives, {SIZE: 0.1}) == [(4, "size")]
    assert pruned(archives, {DAYS: 0.001}) == [(4, "age")]


def test_a_workspace_with_its_own_limit_is_counted_apart():
    archives = [kept(1, 9, 100, "a"), kept(2, 8, 100, "a"), kept(3, 7, 1, "b"), kept(4, 6, 1, "c")]
    assert pruned(archives, {SIZE: 2}, a={SIZE: 150}) == [(1, "size")]
    assert pruned(archives, {SIZE: 1}, a={SIZE: None}) == [(3, "size")]
