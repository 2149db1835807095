from pathlib import Path

import pytest

from tests.support.service import Task
from tests.support.waiting import eventually


@pytest.fixture
def workspace(workspace):
    workspace.set("merge.fate", "merge")
    workspace.set("forge.syncBase", True)
    return workspace


def problem(workspace):
    query = "query($w: String!) { codeRepository(workspace: $w) { problem } }"
    return workspace.service.ask(query, w=workspace.name)["problem"] or ""


def test_the_base_is_fetched_before_work_and_before_a_merge_and_pushed_after(workspace, origin, repo, gate):
    origin.commit("main", {"early.txt": "x"})
    task = workspace.task(f"assert Path('early.txt').exists(); {gate}; commit('new.txt', 'x')")
    gate.reached()
    origin.commit("main", {"late.txt": "x"})
    gate.open()
    task.ends()
    eventually(lambda: origin.branches == {"main": repo.head})
    assert repo.has("late.txt") and repo.has("new.txt") and not problem(workspace)


def test_with_the_option_off_origin_is_neither_read_nor_written(workspace, origin, repo):
    workspace.set("forge.syncBase", False)
    theirs = origin.commit("main", {"early.txt": "x"})
    workspace.task("commit('new.txt', 'x')").ends()
    workspace.task("commit('more.txt', 'x')").ends()
    assert origin.branches == {"main": theirs} and not repo.has("early.txt")


def test_a_diverged_base_is_explained_and_pushed_only_once_the_user_has_merged(workspace, origin, repo, service):
    theirs, _ = origin.commit("main", {"theirs.txt": "x"}), repo.commit({"mine.txt": "x"})
    workspace.task("commit('new.txt', 'x')").ends()
    eventually(lambda: "last push of main" in problem(workspace))
    assert "Merge origin/main into main" in service.cli("forge", "show", "-w", workspace.name)
    assert origin.branches == {"main": theirs} and not repo.has("theirs.txt")
    repo.git("merge", "-q", "origin/main")
    eventually(lambda: not problem(workspace))
    assert origin.branches == {"main": repo.head}


def test_an_origin_that_is_away_stops_no_work_and_is_pushed_to_when_it_is_back(workspace, origin, repo):
    away = Path(origin.url).rename(f"{origin.url}.away")
    workspace.task("commit('new.txt', 'x')").ends()
    eventually(lambda: "last fetch" in problem(workspace) and "last push" in problem(workspace))
    away.rename(origin.url)
    eventually(lambda: not problem(workspace))
    assert origin.branches == {"main": repo.head}


def test_fetching_never_overwrites_an_ignored_file(workspace, origin, repo):
    clone = origin.at("main")
    clone.write(".gitignore", "")
    clone.commit({".gitignore": "", "local.env": "theirs"})
    clone.git("push", "-q", "origin", "HEAD:main")
    repo.write("local.env", "mine")
    workspace.task("say('Nothing to do')").ends("ESCALATED")
    assert "local.env" in problem(workspace) and repo.read("local.env") == "mine"


def test_an_epic_reaches_origin_as_one_merge_and_its_branch_never_does(workspace, origin, repo, service):
    epic = Task(service, service.json("epic", "add", "Checkout", "-w", workspace.name)["id"])
    workspace.task("commit('one', '1')", epic=epic.id)
    epic.until(lambda epic: epic["state"] == "DONE")
    eventually(lambda: origin.branches == {"main": repo.head})
