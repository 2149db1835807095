import hashlib
import json
import re
import shutil
import subprocess

import pytest

from tests.support.exports import (
    TOKEN,
    again,
    archive_of,
    download,
    export_to,
    exports_of,
    latest,
    manifest,
    probe,
    set_secret,
    unpack,
)
from tests.support.service import Refusal
from tests.support.waiting import eventually

DOCUMENTS = {"README.md", "ticket.json", "timeline.json", "operator-inputs.json", "agent-messages.json"}


def test_a_done_task_is_exported_with_its_whole_record(service, workspace, repo, tmp_path):
    folder = export_to(workspace, tmp_path / "not there yet")
    repo.git("remote", "add", "origin", "https://me:p%40ss@git.example.com/team/app.git")
    start = repo.git("rev-parse", "HEAD").strip()
    workspace.check("echo checked")
    task = workspace.task("say('Héllo'); commit('a', 'a')")
    done, export = task.ends(), latest(task)

    (file,) = folder.iterdir()
    assert re.fullmatch(rf"{task.id}-done-\d{{8}}T\d{{6}}\.\d{{3}}Z\.tar\.gz", file.name)
    assert (export["name"], export["size"], export["partial"]) == (file.name, file.stat().st_size, False)
    assert export["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert export["deliveries"][0]["location"] == str(file)
    files = unpack(file)
    assert subprocess.check_output(["tar", "tzf", file], text=True).splitlines() == list(files)
    assert set(files) >= DOCUMENTS | {"archive.json"} and list(files)[-2:] == ["manifest.json", "attestation.json"]
    assert {f["name"]: f["sha256"] for f in task["files"]} == {
        name: hashlib.sha256(data).hexdigest() for name, data in files.items() if "/" in name
    }
    git, end = manifest(files)["git"], repo.git("rev-parse", "HEAD^2").strip()
    assert git == {
        "repositoryUrl": "https://git.example.com/team/app.git",
        "baseBranch": "main",
        "startCommit": start,
        "endCommit": end,
        "mergeCommit": done["mergeCommit"],
        "attempts": [{"number": 1, "startCommit": start, "endCommit": end}],
    }
    service.cli("audit", "verify", file)
    assert manifest(files)["counts"]["files"] == len(files)
    assert "Done" in [row["text"] for row in json.loads(files["timeline.json"])]
    assert json.loads(files["agent-messages.json"]) == []
    rows = task.get("timeline { nodes { tag text } }")["timeline"]["nodes"]
    assert [row["text"].split()[0] for row in rows if row["tag"] == "EXPORT"] == ["Built", "Delivered"]
    eventually(lambda: not (service.data_dir / "outbox" / f"{export['id']}.tar.gz").exists())


def test_export_again_adds_a_file_and_a_download_leaves_no_trace(service, workspace, tmp_path):
    task = workspace.task("commit('a', 'a')")
    task.ends()
    with pytest.raises(Refusal, match="No Destination is on"):
        again(task)
    folder = export_to(workspace, tmp_path / "exports", automatically=False)

    first = again(task)
    assert "Delivered to" in service.cli("exports", "again", task.id)
    made = service.json("export", task.id, "--out", tmp_path / "copy.tar.gz")

    listed = service.json("exports", "list", task.id)
    assert [export["name"] for export in listed] == sorted((file.name for file in folder.iterdir()), reverse=True)
    assert len(listed) == 2 and listed[1]["name"] == first["name"]
    assert len(json.loads(unpack(made["file"])["archive.json"])["exports"]) == 2
    assert "exists" in service.cli("export", task.id, "--out", tmp_path / "copy.tar.gz", code=1)


def test_an_unfinished_task_has_nothing_to_export(service, workspace, tmp_path):
    task = workspace.task(draft=True)
    assert "once it is done or cancelled" in service.cli("export", task.id, "--out", tmp_path / "x.tar.gz", code=1)
    assert [path.name for path in tmp_path.iterdir()] == ["my repo"]
    assert service.http.get("/tasks/999999/export").status_code == 404


def test_deleting_a_running_task_exports_it_once_and_an_untouched_one_never(workspace, gate, tmp_path):
    folder = export_to(workspace, tmp_path / "exports")
    untouched, running = workspace.task(draft=True), workspace.task(f"say('half way'); {gate}")
    gate.reached()
    untouched.send("deleteTask")
    running.send("deleteTask")

    assert latest(running)["disposition"] == "deleted"
    assert (len(exports_of(running)), exports_of(untouched)) == (1, [])
    (files,) = map(unpack, folder.iterdir())
    assert any(b"half way" in data for name, data in files.items() if name.endswith("transcript.jsonl"))
    assert any(file["name"].endswith("transcript.jsonl") for file in json.loads(files["archive.json"])["files"])
    inputs = [(row["actor"], row["type"]) for row in json.loads(files["operator-inputs.json"])]
    assert inputs == [("operator", "task.created"), ("operator", "task.cancelled"), ("operator", "task.deleted")]


def test_what_the_operator_did_is_exported_with_a_task_that_was_closed(workspace, gate, tmp_path):
    folder, task = export_to(workspace, tmp_path / "exports"), workspace.task(f"{gate}")
    gate.reached()
    task.send("steerTask", 'text: "Mind the cache"')
    task.send("closeTask")
    inputs = json.loads(unpack(folder / latest(task)["name"])["operator-inputs.json"])
    assert [row["type"] for row in inputs if row["data"].get("text") == "Mind the cache"] == ["task.steered"]
    assert "task.closed" in [row["type"] for row in inputs] and len(exports_of(task)) == 1


def test_only_the_chosen_dispositions_are_exported(workspace, tmp_path):
    export_to(workspace, tmp_path / "exports")
    workspace.set("export.dispositions", ["cancelled"])
    done, cancelled = workspace.task("commit('a', 'a')"), workspace.task(draft=True)
    done.ends()
    cancelled.send("cancelTask")
    assert (latest(cancelled)["disposition"], exports_of(done)) == ("cancelled", [])


def test_a_token_is_in_no_exported_file_wherever_it_was_printed(service, workspace, tmp_path):
    folder, head, tail = export_to(workspace, tmp_path / "exports", automatically=False), TOKEN[:14], TOKEN[14:]
    key, stored = "sk" + "-" + "Vb7Nm2Qw9Er4Ty6Ui1Op8As3Df5", 'st0red "välue"/\\here'
    set_secret(service, "DEPLOY_PASSWORD", stored, workspace.name)
    workspace.set("export.redaction.patterns", [{"id": "pin", "regex": r'pin = "\d+"'}])
    workspace.check(f"printf 'x\\0\\377 %s%s\\n' {head} {tail}")
    script = service.script(f"""
        say('The token is {head}'); update('agent_thought_chunk', content={{'type': 'text', 'text': 'hm'}})
        say('{tail}, on branch task-412-fix-login-for-all-users.')
        say('Next:\\n{key}\\n' + {stored!r} + ' pin = "90210"')
        commit('a', 'a')
    """)
    task = workspace.task(prompt=f"Use {TOKEN}. {script}")
    task.ends()
    harness = archive_of(task) / "attempts/1/002-turn/harness"
    harness.mkdir(exist_ok=True, parents=True)
    (harness / f"{TOKEN}.jsonl").write_text(json.dumps({"out": json.dumps(f"a\n{key} {stored}")}) + "\n")

    export = again(task)

    files = unpack(folder / export["name"])
    everything = b"\n".join([*files.values(), *map(str.encode, files), service.log.read_bytes()])
    assert [part for part in (head, tail, key[3:], "st0red", "90210") if part.encode() in everything] == []
    for name, data in files.items():
        if name.endswith((".json", ".jsonl")):
            assert [json.loads(text) for text in (data.splitlines() if name.endswith("l") else [data])]
    (transcript,) = (data for name, data in files.items() if name.endswith("transcript.jsonl"))
    updates = [json.loads(line).get("params", {}).get("update", {}) for line in transcript.splitlines()]
    assert "".join(u["content"]["text"] for u in updates if u.get("sessionUpdate") == "agent_message_chunk") == (
        "The token is [REDACTED:github-token], on branch task-412-fix-login-for-all-users."
        "Next:\n[REDACTED:sk-api-key]\n[REDACTED:stored-secret] [REDACTED:pin]"
    )
    assert b"x\0\xff [REDACTED:github-token]\n" in files.values()
    in_files = sum(data.count(b"[REDACTED:") for name, data in files.items() if name != "attestation.json")
    in_last_words = 3  # These were redacted before they entered the log.
    assert export["redactions"] == manifest(files)["redactions"]["total"] == in_files - in_last_words
    assert TOKEN.encode() in task.file("prompt.md")


def test_an_export_is_partial_when_its_archive_and_its_repository_are_gone(own_service, repo):
    task = own_service.workspace(repo).task("commit('a', 'a')")
    task.ends()
    names = eventually(lambda: [file["name"] for file in task["files"]])
    shutil.rmtree(archive_of(task))
    shutil.rmtree(repo.path)

    files = download(task)

    assert set(files) >= DOCUMENTS and b"partial" in files["README.md"]
    assert (manifest(files)["partial"], manifest(files)["missing"]) == (True, sorted(names))


def test_testing_a_directory_leaves_nothing_in_it_or_names_the_fault(service, workspace, tmp_path):
    assert "Set export.directory.path" in probe(workspace, "DIRECTORY")["message"]
    workspace.set("export.directory.path", str(tmp_path / "good"))
    assert "Wrote and removed probe object" in service.cli("exports", "test", "directory", "-w", workspace.name)
    assert [path for path in (tmp_path / "good").rglob("*") if path.is_file()] == []
    (tmp_path / "file").touch()
    workspace.set("export.directory.path", str(tmp_path / "file"))
    result = probe(workspace, "DIRECTORY")
    assert not result["ok"] and f"Cannot write to {tmp_path}/file (Not a directory)" in result["message"]


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("export.redaction.patterns", [{"id": "a", "regex": "(unclosed"}], "'a' is not valid .missing"),
        ("export.redaction.patterns", [{"id": "a", "regex": r"(a)\1"}], "no backreferences"),
        ("export.redaction.patterns", [{"id": "a", "regex": "x*"}], "matches empty text"),
        ("export.redaction.patterns", [{"id": "a", "regex": "x"}] * 2, "already called 'a'"),
        ("export.redaction.patterns", [{"id": "github-token", "regex": "x"}], "already called"),
        ("export.redaction.patterns", [{"id": "Not An Id", "regex": "x"}], r"\.id"),
        ("export.directory.path", "relative/path", "not an absolute path"),
        ("export.s3.endpoint", "minio.example.com:9000", "Write https://HOST:PORT"),
        ("export.s3.endpoint", "https://user:password@example.com", "^((?!password).)*$"),
        ("export.s3.bucket", "s3://records/team", "Give the name alone"),
        ("archive.retention.days", 0, "cannot be 0"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_when_it_is_saved(service, key, value, said):
    with pytest.raises(Refusal, match=said):
        service.set(key, value)


def test_an_export_with_nowhere_to_go_fails_in_the_inbox_until_it_is_made_again(service, workspace, tmp_path):
    def needs():
        return service.ask("query($w: String) { inbox(workspace: $w) { nodes { taskId reason } } }", w=workspace.name)

    workspace.set("export.enabled", True)
    task = workspace.task(draft=True)
    task.send("cancelTask")
    reason = latest(task, "FAILED")["build"]["error"]
    assert reason.startswith("No Destination is on") and {"taskId": task.id, "reason": reason} in needs()["nodes"]
    assert "No Destination is on" in service.cli("exports", "list", task.id)

    export_to(workspace, tmp_path / "exports")
    assert again(task)["status"] == "DELIVERED"
    assert task.id not in [need["taskId"] for need in needs()["nodes"]]
