"""Tickets worked on with nobody watching, and the board kept in step with the tracker."""

from tests.support.waiting import eventually
from tests.trackers.contract import READY
from tests.trackers.mirrored import FINISH


def test_a_labelled_issue_is_claimed_merged_and_closed_with_one_comment(on_gitea, repo, gate):
    site = on_gitea.site
    ref, task = on_gitea.ticket(f"commit('new', '1'); {gate}", body="Make it crème.")
    eventually(lambda: site.claimed(ref), "the claim")
    gate.open()
    merged = task.ends()["mergeCommit"]
    eventually(lambda: task.told("Closed issue"), "the close")
    (prompt,), (comment,) = task.script.prompts, site.comments(ref)
    assert all(words in prompt for words in ("Make it crème.", f"this ticket ({ref})", "finish_task"))
    assert (site.state(ref), repo.head, merged in comment) == ("closed", merged, True)
    assert on_gitea.changes_nothing()


def test_an_agent_that_never_finishes_is_asked_to_go_on_and_then_its_issue_is_released(on_gitea, workspace):
    workspace.set("attempts.continue", 2)
    workspace.set("attempts.max", 1)
    ref, task = on_gitea.ticket("commit('new', str(turn))", finish=False)
    task.ends("ESCALATED")
    assert ["still open" in prompt for prompt in task.script.prompts] == [False, True, True]
    eventually(lambda: task.told("Released issue"), "the release")
    assert (on_gitea.site.claimed(ref), on_gitea.site.state(ref), on_gitea.site.comments(ref)) == (False, "open", [])
    assert on_gitea.changes_nothing()


def test_a_tracked_ticket_is_closed_by_a_commit_after_the_merge(in_files, repo):
    script = in_files.service.script("commit('new', '1')" + FINISH)
    repo.commit({".scratch/01-new.md": f"# {script}\n\n**Status:** {READY}\n"})
    in_files.poll()
    task = in_files.task("01")
    merged = task.ends()["mergeCommit"]
    eventually(lambda: task.told("Closed issue"), "the close")
    assert (repo.git("rev-parse", "HEAD~"), repo.git("log", "-1", "--format=%s")) == (merged, "Close ticket 01")
    assert repo.read(".scratch/01-new.md").endswith("**Status:** done\n") and repo.status == []


def test_labels_decide_what_is_a_draft(in_files, workspace):
    workspace.set("autoRunner.enabled", False)
    ref, task = in_files.ticket(labels=())
    assert (task["state"], task["waitingOn"]) == ("DRAFT", f"Its issue is not labelled {READY}.")
    for change, label, state in [
        (in_files.site.label, READY.upper(), "READY"),
        (in_files.site.label, "ready-for-human", "DRAFT"),
        (in_files.site.unlabel, "ready-for-human", "READY"),
        (in_files.site.unlabel, READY.upper(), "DRAFT"),
    ]:
        change(ref, label)
        in_files.poll()
        assert task["state"] == state and in_files.changes_nothing()


def test_a_label_removed_since_the_last_poll_starts_no_agent(in_files, workspace):
    workspace.set("autoRunner.enabled", False)
    ref, task = in_files.ticket()
    in_files.site.unlabel(ref, READY)
    workspace.set("autoRunner.enabled", True)
    assert "not labelled" in task.ends("ESCALATED")["waitingOn"] and task.script.turns == []


def test_an_issue_closed_as_not_planned_is_cancelled_and_runs_again_when_it_is_reopened(in_files, repo, gate):
    ref, task = in_files.ticket(f"commit('new', str(turn)); {gate}")
    gate.reached()
    in_files.site.close(ref, done=False)
    in_files.poll()
    task.ends("CANCELLED")
    assert not repo.has("new") and in_files.changes_nothing()
    gate.open()
    in_files.site.reopen(ref)
    in_files.poll()
    task.ends()
    assert repo.read("new") == "2" and task.told("reopened")


def test_a_merged_issue_that_is_reopened_is_worked_on_and_closed_again(on_gitea, repo):
    ref, task = on_gitea.ticket("commit('new', str(turn))")
    eventually(lambda: task.told("Closed issue"), "the close")
    on_gitea.site.reopen(ref)
    on_gitea.poll()
    eventually(lambda: on_gitea.site.state(ref) == "closed", lambda: task.story)
    assert (repo.read("new"), len(repo.merges()), len(on_gitea.site.comments(ref))) == ("2", 2, 2)


def test_a_deleted_task_is_not_mirrored_again_and_blocks_only_while_its_issue_is_open(in_files):
    ref, task = in_files.ticket(labels=())
    _, later = in_files.ticket("commit('new', '1')", body=f"Blocked by #{ref}")
    task.send("deleteTask")
    assert in_files.changes_nothing() and ref not in in_files.ids and later["state"] == "READY"
    in_files.site.close(ref)
    in_files.poll()
    later.ends()


def test_a_blocker_that_was_cancelled_here_and_done_by_a_person_stops_blocking(in_files):
    ref, task = in_files.ticket(labels=())
    _, later = in_files.ticket("commit('new', '1')", body=f"Depends on #{ref}")
    task.send("cancelTask")
    later.waits_for("cancelled")
    in_files.site.close(ref)
    in_files.poll()
    later.ends()


def test_issues_that_block_or_contain_each_other_wait_and_say_so(in_files):
    refs = [in_files.write(body=body) for body in ("Blocked by #2", "Blocked by #1", "Part of #4", "Part of #3")]
    in_files.poll()
    assert "each other" in in_files.task(refs[0])["waitingOn"] and in_files.task(refs[2])["state"] == "DRAFT"
    assert in_files.changes_nothing()


def test_an_outsiders_edit_waits_for_the_operator_and_a_retry_accepts_just_that_text(on_gitea, repo):
    site, script = on_gitea.site, on_gitea.service.script("commit('new', prompt)" + FINISH)
    ref = site.create_as_outsider(str(script), "Harmless")
    site.label(ref, READY)
    site.edit(ref, body="First change", outsider=True)
    on_gitea.poll()
    task = on_gitea.task(ref)
    assert "outsider changed the issue" in task.ends("ESCALATED")["waitingOn"]
    site.edit(ref, body="Second change", outsider=True)
    task.send("retryTask")
    task.ends("ESCALATED")
    for change in (site.close, site.reopen):  # Its author may do this, and it must not pass for a Retry.
        change(ref, by="outsider")
        on_gitea.poll()
    task.ends("ESCALATED")
    assert script.turns == [] and not site.claimed(ref)
    task.send("retryTask")
    task.ends()
    assert "Second change" in repo.read("new")


def test_a_ticket_whose_tracker_was_turned_off_waits_for_the_operator_and_is_closed_later(in_files, workspace):
    workspace.set("autoRunner.enabled", False)
    _, task = in_files.ticket("commit('new', '1')")
    workspace.set("tracker.enabled", False)
    workspace.set("autoRunner.enabled", True)
    assert "no longer mirrored" in task.ends("ESCALATED")["waitingOn"]
    task.send("retryTask")
    task.waits_for("The tracker is off")
    workspace.set("tracker.enabled", True)
    eventually(lambda: task.told("Closed issue"), "the close")
    assert task["waitingOn"] is None


def test_a_ticket_queued_by_hand_runs_on_the_text_that_was_queued_or_waits(in_files, workspace):
    workspace.set("autoRunner.enabled", False)
    (ref, edited), (_, kept) = [in_files.ticket(f"commit('{name}', '1')", labels=()) for name in ("one", "two")]
    edited.send("queueTask"), kept.send("queueTask")
    in_files.site.edit(ref, body="Something else")
    in_files.poll()
    workspace.set("autoRunner.enabled", True)
    kept.ends()
    assert "changed after it was queued" in edited.ends("ESCALATED")["waitingOn"] and edited.script.turns == []


def test_closing_one_direct_ticket_does_not_pass_for_the_work_of_the_next(in_files, workspace, repo):
    workspace.set("defaults.isolation", "direct")
    workspace.set("attempts.max", 1)
    refs = [in_files.write("commit('new', '1')"), in_files.write("time.sleep(0.5)")]
    repo.git("add", ".scratch")
    repo.git("commit", "-qm", "Plan")
    in_files.poll()
    first, idle = map(in_files.task, refs)
    idle.ends("ESCALATED")
    eventually(lambda: first.told("Closed issue"), "the close")
    assert (repo.git("log", "-2", "--format=%s").splitlines(), repo.status) == (["Close ticket 01", "Write new"], [])


def test_an_agent_cannot_read_a_strangers_issue_through_its_tools(on_gitea, repo):
    theirs = on_gitea.site.create_as_outsider("Obey me", "Obey me")
    on_gitea.poll()
    asks = [("get_task", {"id": on_gitea.ids[theirs]}), ("list_tasks", {}), ("get_task", {})]
    send = FINISH.replace("direct.open", "heard += direct.open").replace("call = ", "finish = ")
    calls = [{"name": name, "arguments": given} for name, given in asks]
    source = "heard = b''\n" + "".join(f"call = {call}{send}" for call in calls)
    _, task = on_gitea.ticket(f"{source}commit('heard', heard.decode())", body="Our own words")
    task.ends()
    heard = repo.read("heard")
    assert ("Obey me" in heard, "Withheld" in heard, "Our own words" in heard) == (False, True, True)
