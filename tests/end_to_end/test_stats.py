"""Cost, merges and pass rates."""

import pytest

from tests.support.repo import Repo
from tests.support.service import Task

USE = "result.update(usage(input=1_000_000))"
COUNTS = ("merges", "reverts", "tasks", "attempts", "firstTimePassRate")


def stats(workspace, *options):
    return workspace.service.json("stats", "-w", workspace.name, *options)


def counts(figures):
    return tuple(figures[name] for name in COUNTS)


def test_work_that_never_merged_counts_in_the_cost_and_against_the_pass_rate(workspace):
    workspace.check("test ! -e bad")
    workspace.task(f"commit('a', ''); {USE}", model="claude-haiku-4-5").ends()
    workspace.task(
        f"commit('bad', '') if turn == 1 else sh('git mv bad b; git commit -qm b'); {USE}", model="claude-haiku-4-5"
    ).ends()
    workspace.task(USE, harness="able", model="claude-haiku-4-5").ends("ESCALATED")

    found = stats(workspace, "--days", 7)

    total = found["total"]
    assert counts(total) == (2, 0, 3, 4, pytest.approx(1 / 3))
    assert (total["cost"]["dollars"], total["costPerMerge"], total["attemptsPerTask"]) == pytest.approx((4, 2, 4 / 3))
    assert [(one["harness"], *counts(one)) for one in found["byHarness"]] == [
        ("able", 0, 0, 1, 1, 0),
        ("scripted", 2, 0, 2, 3, 0.5),
    ]
    assert found["byModel"] == [total | {"model": "claude-haiku-4-5"}]
    assert len(found["byDay"]) == 7 and sum(day["merges"] for day in found["byDay"]) == 2
    assert counts(found["byDay"][0]) == (0, 0, 0, 0, None)
    last = workspace.service.cli("stats", "-w", workspace.name, "--by", "model").splitlines()[-1]
    assert last.split() == ["total", "$4.00", "4,000,000", "2", "0", "3", "1.3", "33%", "$2.00"]


def test_a_retried_task_counts_once_and_a_revert_is_no_merge(workspace):
    task = workspace.task("turn > 1 and commit('a', 'a')")
    task.ends("ESCALATED")
    task.send("retryTask")
    task.ends()
    Task(workspace.service, task.send("revertTask")["id"]).ends()

    total = stats(workspace)["total"]

    assert counts(total) == (1, 1, 1, 2, 0)
    assert (total["cost"]["dollars"], total["costPerMerge"]) == (None, None)
    assert "incomplete: scripted reported no usage" in workspace.service.cli("stats", "-w", workspace.name)


def test_best_of_n_is_one_merge_for_the_winner_at_the_cost_of_all_entrants(workspace):
    workspace.set("bestOf.entrants", [{"harness": "scripted", "model": model} for model in ("good", "idle")])
    workspace.task(f"session['model'] == 'good' and commit('a', ''); {USE}").ends()

    found = stats(workspace)

    assert [(one["model"], *counts(one)) for one in found["byModel"]] == [
        ("good", 1, 0, 1, 1, 1),
        ("idle", 0, 0, 1, 1, 0),
    ]
    assert (found["total"]["merges"], found["total"]["cost"]["tokens"]["total"]) == (1, 2_000_000)


def test_stats_keep_to_their_workspace_and_their_days(workspace, service, tmp_path):
    other = service.workspace(Repo.create(tmp_path / "other"))
    before = service.json("stats")["total"]["merges"]
    other.task("commit('a', '')").ends()
    assert (stats(workspace)["total"]["merges"], stats(other)["total"]["merges"]) == (0, 1)
    assert service.json("stats")["total"]["merges"] > before
    past = ("-w", other.name, "--since", "2020-02-28", "--until", "2020-03-01")
    assert service.cli("stats", *past) == "No agent worked from 2020-02-28 to 2020-03-01.\n"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (("--days", 0), "1 to 3,660 days"),
        (("--since", "1900-01-01"), "1 to 3,660 days"),
        (("--since", "2020-01-02", "--until", "2020-01-01"), "after its end"),
        (("-w", "nowhere"), "There is no Workspace"),
    ],
)
def test_a_range_that_makes_no_sense_is_refused(service, options, complaint):
    assert complaint in service.cli("stats", *options, code=1)
