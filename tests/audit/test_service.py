import json

from tests.support.tampering import Record


def test_a_service_is_audited_running_and_stopped_and_cannot_sign_a_cut_log_clean(conninfo, new_service, repo):
    Record(conninfo, repo.path).sql("CREATE DATABASE audited")
    url = f"{conninfo} dbname=audited"
    service = new_service(env={"HARMONIC_DATABASE_URL": url}).start().with_scripted_agent()
    record, workspace = Record(url, service.data_dir), service.workspace(repo)
    task = workspace.task("commit('x', 'x')")
    task.ends()
    task.until(lambda task: not task["branch"] and not task["worktree"] and task["files"])
    service.set("attempts.max", 5)
    service.stop()

    report = service.json("audit", "verify")
    assert report["intact"] and report["files"] and report["publicKey"] == service.cli("audit", "key").strip()
    (kept := service.scripts / "kept.json").write_text(service.cli("audit", "checkpoint"))
    service.start()
    assert service.json("audit", "verify", "--checkpoint", kept) == report, "An idle service appends nothing."

    service.stop()
    record.sql("DELETE FROM events WHERE notification_id = %s", head := report["events"])
    assert f"The log was truncated: it ends at {head - 1}" in service.cli("audit", "verify", code=1)
    service.start()
    assert "not as this instance left it" in service.cli("status", code=1)
    (service.data_dir / "archive" / "lost" / "task-7").mkdir(parents=True)
    assert workspace.task(draft=True).id == 8, "No Task writes over the Archive of one that the log has lost."
    assert f"Event {head} was removed." in service.cli("audit", "verify", code=1)

    service.stop()
    record.sql("UPDATE events SET state = 'nonsense' WHERE notification_id = 2")
    found = json.loads(service.cli("audit", "verify", "--json", code=1))["findings"]
    assert [(finding["kind"], finding["position"]) for finding in found] == [("altered", 2), ("removed", head)]
    assert "Event 2 cannot be read" in service.cli("serve", code=1)
