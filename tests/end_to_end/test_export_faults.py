import os
from datetime import datetime

import psutil

from tests.support.exports import again, archive_of, events, export_to, exports_of, hurry, latest, unpack
from tests.support.waiting import eventually


def minutes_to_retry(event):
    retry_at = event["data"]["retryAt"]
    return retry_at and (datetime.fromisoformat(retry_at) - datetime.fromisoformat(event["at"])).total_seconds() / 60


def test_a_failed_delivery_is_retried_three_times_and_then_given_up(service, workspace, tmp_path):
    (tmp_path / "blocked").touch()
    export_to(workspace, tmp_path / "blocked")
    task = workspace.task("commit('a', 'a')")
    task.ends()

    for retry in (1, 2, 3):
        eventually(lambda retry=retry: latest(task, "RETRYING")["deliveries"][0]["retry"] == retry)
        hurry(service, exports_of(task)[0])

    export = latest(task, "FAILED")
    failures = events(service, "export.failed", taskId=task.id, workspace=workspace.name)
    assert list(map(minutes_to_retry, failures)) == [5, 30, 120, None]
    assert "Cannot write to" in failures[0]["data"]["reason"]
    assert task.told("Retry 2 of 3") and task.told("Retries exhausted") and task["state"] == "DONE"
    assert "Retries exhausted" in service.cli("exports", "list", task.id)
    eventually(lambda: not (service.data_dir / "outbox" / f"{export['id']}.tar.gz").exists())


def test_a_retry_survives_a_crash_and_no_export_is_made_twice(own_service, repo, tmp_path):
    service, workspace = own_service, own_service.workspace(repo)
    before = workspace.task("commit('b', 'b')")
    before.ends()
    (tmp_path / "exports").touch()
    folder = export_to(workspace, tmp_path / "exports")
    task = workspace.task("commit('a', 'a')")
    export = latest(task, "RETRYING")
    service.stop("kill")
    # As if the crash had come between putting the file there and recording that.
    (tmp_path / "exports").unlink()
    folder.mkdir(parents=True)
    (folder / export["name"]).write_bytes((service.data_dir / "outbox/1.tar.gz").read_bytes())

    service.start()
    hurry(service, export)

    assert latest(task)["name"] == export["name"]
    assert [file.name for file in folder.iterdir()] == [export["name"]]
    assert (len(exports_of(task)), exports_of(before)) == (1, [])
    story, exports = task.story, exports_of(task)
    service.cli("rebuild")
    assert (task.story, exports_of(task)) == (story, exports)


def test_a_file_of_the_same_name_is_left_alone(service, workspace, tmp_path):
    (tmp_path / "exports").touch()
    folder, task = export_to(workspace, tmp_path / "exports"), workspace.task(draft=True)
    task.send("cancelTask")
    export = latest(task, "RETRYING")
    (tmp_path / "exports").unlink()
    folder.mkdir(parents=True)
    (folder / export["name"]).write_text("someone else's")

    hurry(service, export)

    numbered = folder / export["name"].replace("Z.tar.gz", "Z-1.tar.gz")
    assert latest(task)["deliveries"][0]["location"] == str(numbered)
    assert (folder / export["name"]).read_text() == "someone else's"
    assert "README.md" in unpack(numbered) and len(list(folder.iterdir())) == 2


def test_a_disk_that_takes_no_more_fails_the_export_and_not_the_task(service, workspace, tmp_path):
    folder, task = export_to(workspace, tmp_path / "exports", automatically=False), workspace.task("commit('a', 'a')")
    task.ends()
    (archive_of(task) / "attempts/1/large.bin").write_bytes(os.urandom(8 << 20))
    process = psutil.Process(service.process.pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4 << 20, limits[1]))
    try:
        export, download = again(task), service.http.get(f"/tasks/{task.id}/export")
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)

    assert (export["status"], export["name"], export["build"]["retry"]) == ("RETRYING", None, 1)
    assert "Check that it has space" in export["build"]["error"] and "Check that it has space" in download.text
    assert task["state"] == "DONE" and not folder.exists()
    assert not (service.data_dir / "outbox" / f"{export['id']}.tar.gz").exists()
    hurry(service, export)
    assert len(unpack(folder / latest(task)["name"])["attempts/1/large.bin"]) == 8 << 20
