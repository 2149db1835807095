import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from domain.exports.export import file_name
from domain.tasks.state import Epic, State, Ticket
from domain.tasks.state import Task as Recorded
from tests.support.exports import archive_of, download, export_to, latest, sql, unpack
from tests.support.service import Task
from tests.support.waiting import eventually

NOW = datetime(2026, 10, 1, 14, 22, 33, 511000, UTC)


@pytest.fixture
def epic(workspace):
    workspace.set("epicChecks", [{"kind": "command", "name": "whole", "command": ["echo", "all is well"]}])
    return Task(workspace.service, workspace.service.json("epic", "add", "Checkout", "-w", workspace.name)["id"])


def test_a_merged_epic_is_exported_with_its_own_checks_a_list_of_members_and_their_messages(workspace, epic, tmp_path):
    folder = export_to(workspace, tmp_path / "exports")
    workspace.set("agentMessages.enabled", True)
    reader = workspace.task("commit('two', '2')", epic=epic.id, draft=True)
    writer = workspace.task(f"tool('send_message', to={reader.id}, text='Hello'); commit('one', '1')", epic=epic.id)
    writer.ends()
    reader.send("queueTask")
    epic.until(lambda epic: epic["state"] == "DONE")

    name = latest(epic)["name"]
    assert re.fullmatch(rf"epic-{epic.id}-done-\d{{8}}T\d{{6}}\.\d{{3}}Z\.tar\.gz", name)
    files = unpack(folder / name)
    assert [(one["id"], one["state"]) for one in json.loads(files["members.json"])] == [
        (reader.id, "done"),
        (writer.id, "done"),
    ]
    assert [data for name, data in files.items() if "/" in name] == [b"all is well\n"]
    assert f"- Members: Task {reader.id}, Task {writer.id}" in files["README.md"].decode()
    for export in (files, download(writer), download(reader)):
        (letter,) = json.loads(export["agent-messages.json"])
        assert (letter["sender"], letter["text"], letter["receipt"]) == (writer.id, "Hello", "delivered")
    assert "members.json" not in download(writer)
    workspace.service.cli("audit", "verify", folder / name)


def test_an_epics_archive_ages_from_its_merge(workspace, service, epic):
    member = workspace.task("commit('one', '1')", epic=epic.id)
    epic.until(lambda epic: epic["state"] == "DONE")
    service.ask(f"{{ archive(taskId: {epic.id}) {{ size }} }}")
    ended = dict(sql(service, "SELECT task, ended_at FROM archives WHERE task IN (%s, %s)", epic.id, member.id))
    assert ended[epic.id] > ended[member.id] and archive_of(epic).exists()
    sql(service, "UPDATE archives SET ended_at = ended_at - %s WHERE task = %s", timedelta(31), epic.id)
    workspace.set("archive.retention.days", 30)
    service.cli("jobs", "run", "archive-retention")
    eventually(lambda: not archive_of(epic).exists())
    assert archive_of(member).exists()


@pytest.mark.parametrize(
    ("ref", "of_task", "of_epic"),
    [
        ("88", "412-88", "epic-88"),
        ("SHOP-7", "412-SHOP-7", "epic-SHOP-7"),
        ('../check out/01 "é".md', "412-check-out-01-md", "epic-check-out-01-md"),
        ("結帳", "412", "epic-412"),
        ("x" * 500, "412-" + "x" * 80, "epic-" + "x" * 80),
    ],
)
def test_an_issues_name_is_made_safe_for_the_files(ref, of_task, of_epic):
    task = Recorded(412, "shop", "", "", State.DONE, {}, (), NOW, NOW, ticket=Ticket("tracker", ref, "", ()))
    assert file_name(task, "done", NOW) == f"{of_task}-done-20261001T142233.511Z.tar.gz"
    assert file_name(replace(task, epic=Epic(ref)), "done", NOW) == f"{of_epic}-done-20261001T142233.511Z.tar.gz"
