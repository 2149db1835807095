import sqlite3
from contextlib import closing

import pytest

from tests.support.service import Refusal
from tests.support.waiting import eventually
from tests.trackers.mirrored import Mirrored
from tests.trackers.sites import GiteaSite


def test_a_close_that_fails_is_retried_across_a_restart_with_one_merge_and_one_agent(own_service, repo, gitea, proxy):
    mirrored = Mirrored(own_service.workspace(repo), site := GiteaSite(gitea), proxy.url)
    proxy.failing = "PATCH .*closed"
    ref, task = mirrored.ticket("commit('new', '1')")
    task.waits_for("Its issue is not updated yet")
    own_service.restart("kill")
    mirrored.poll()
    assert (task["state"], site.state(ref)) == ("DONE", "open")
    proxy.failing = None
    task.until(lambda task: task["waitingOn"] is None)
    assert (site.state(ref), len(site.comments(ref)), len(repo.merges()), len(task.script.turns)) == ("closed", 1, 1, 1)


def test_a_comment_whose_answer_was_lost_is_not_made_twice(workspace, gitea, proxy):
    mirrored = Mirrored(workspace, site := GiteaSite(gitea), proxy.url)
    proxy.failing, proxy.forwards = "POST .*/comments", True
    ref, task = mirrored.ticket("commit('new', '1')")
    eventually(lambda: task.told("Closed issue"), "the close")
    assert (proxy.failed, len(site.comments(ref))) == (1, 1)


def test_a_ticket_closed_while_its_merge_waits_and_the_service_is_down_is_not_merged(own_service, repo, gitea):
    mirrored, before = Mirrored(own_service.workspace(repo), site := GiteaSite(gitea)), repo.head
    repo.write("a.txt", "the user's edit")
    ref, task = mirrored.ticket("commit('a.txt', 'agent')")
    branch = task.waits_for("would overwrite")["branch"]
    own_service.stop("kill")
    site.close(ref)
    repo.git("checkout", "a.txt")
    own_service.start()
    ended = task.until(lambda task: task["state"] == "DONE" and task["keptRefs"])
    assert (repo.head, ended["mergeCommit"], repo.git("show", f"{branch}:a.txt")) == (before, None, "agent")
    assert site.comments(ref) == []


def test_the_one_ready_issue_of_2500_is_found_and_a_poll_that_loses_a_page_changes_nothing(
    own_service, repo, gitea, proxy
):
    workspace = own_service.workspace(repo)
    mirrored = Mirrored(workspace, site := GiteaSite(gitea), proxy.url)
    ref = mirrored.write("commit('new', '1')")  # The oldest is listed last.
    repository = site.api("GET")["id"]
    with closing(sqlite3.connect(gitea.home / "data/gitea.db")) as db, db:  # Its API would take 20 s.
        db.executemany(
            """INSERT INTO issue (repo_id, "index", poster_id, name, is_closed, is_pull, created_unix, updated_unix)
            SELECT repo_id, ?1, poster_id, 'Idle', 0, 0, created_unix + ?1, updated_unix FROM issue
            WHERE repo_id = ?2 AND "index" = 1""",
            [(number, repository) for number in range(2, 2501)],
        )
    mirrored.poll()
    eventually(lambda: site.state(ref) == "closed" and repo.has("new"), "the ready issue")
    site.close("2500")
    board = "query($w: String!) { board(workspace: $w) { columns { state count } } }"
    before, proxy.failing = own_service.ask(board, w=workspace.name), r"page=2\b"
    with pytest.raises(Refusal, match="502"):
        mirrored.poll()
    assert {"state": "DRAFT", "count": 2499} in before["columns"] and own_service.ask(board, w=workspace.name) == before
    assert "changed nothing" in own_service.cli("tracker", "status", cwd=repo.path)
