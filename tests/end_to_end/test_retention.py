from datetime import UTC, datetime, timedelta

from tests.support.exports import again, archive_of, download, events, export_to, hurry, latest, manifest, sql
from tests.support.service import Task
from tests.support.waiting import eventually


def ended(task, days_ago, state="DONE"):
    task.ends(state)
    task.service.ask(f"{{ archive(taskId: {task.id}) {{ size }} }}")
    sql(task.service, "UPDATE archives SET ended_at = now() - %s WHERE task = %s", timedelta(days_ago), task.id)
    return task


def test_an_old_archive_is_pruned_and_the_record_says_so(own_service, repo):
    service, workspace = own_service, own_service.workspace(repo)
    old, recent = ended(workspace.task("commit('a', 'a')"), 31), ended(workspace.task("commit('b', 'b')"), 29)
    names = sorted(file["name"] for file in old["files"])
    workspace.set("archive.retention.days", 30)

    service.cli("jobs", "run", "archive-retention")

    eventually(lambda: not archive_of(old).exists())
    assert archive_of(recent).exists() and old.told("Pruned by the age limit") and old.told("Done")
    assert [event["data"]["files"] for event in events(service, "archive.pruned", taskId=old.id)] == [names]
    kept, pruned = service.json("exports", "archives", "-w", workspace.name)
    assert (pruned["files"], pruned["size"], bool(pruned["prunedAt"])) == (0, 0, True)
    assert kept["size"] == sum(file["size"] for file in recent["files"])
    assert (manifest(download(old))["partial"], manifest(download(recent))["partial"]) == (True, False)
    assert service.cli("jobs", "run", "archive-retention").startswith("Pruned 0 Archives")
    assert "pruned" in service.cli("audit", "verify")


def test_an_archive_is_kept_until_its_failed_export_is_made_good(service, workspace, tmp_path):
    (tmp_path / "exports").touch()
    export_to(workspace, tmp_path / "exports", automatically=False)
    task = ended(workspace.task("commit('a', 'a')"), 2)
    failed = again(task)
    workspace.set("archive.retention.maxMegabytes", 0.0001)
    assert service.cli("jobs", "run", "archive-retention").startswith("Pruned 0 Archives")

    (tmp_path / "exports").unlink()
    hurry(service, failed)
    latest(task)

    service.cli("jobs", "run", "archive-retention")
    assert task.told("Pruned by the size limit")


def test_a_scheduled_job_is_listed_with_its_last_and_next_run(service):
    began = datetime.now(UTC)
    service.cli("jobs", "run", "archive-retention")
    (job,) = (job for job in service.json("jobs", "list") if job["title"] == "Archive retention")
    last, following = (datetime.fromisoformat(job[field]) for field in ("lastRun", "nextRun"))
    assert began <= last < following <= datetime.now(UTC) + timedelta(hours=1) and following.minute == 0
    assert "Did you mean 'archive-retention'" in service.cli("jobs", "run", "archive-retentoin", code=1)


def test_an_entrants_archive_is_kept_while_its_best_of_n_task_is_undecided(service, workspace):
    workspace.set("attempts.max", 1)
    workspace.check("! grep -q bad x")
    pairs = [{"harness": "scripted", "model": model} for model in ("one", "two", "bad")]
    task = workspace.task("commit('x', session['model'])", bestOf=pairs)
    task.ends("REVIEW")
    loser = Task(service, task.get("entrants")["entrants"][2])
    if loser["state"] != "CANCELLED":
        loser.send("cancelTask")
    ended(loser, 2, "CANCELLED")
    workspace.set("archive.retention.days", 1)
    service.cli("jobs", "run", "archive-retention")
    assert not loser.told("Pruned")

    task.send("cancelTask")
    ended(task, 2, "CANCELLED")
    service.cli("jobs", "run", "archive-retention")
    assert loser.told("Pruned by the age limit")
