"""Fleet, Stats, Audit and Operations."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.database import connect
from tests.support.service import AGENT
from tests.support.waiting import eventually

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_playhead_takes_the_board_back_and_forth(page, workspace, gate, accessible):
    page.goto(f"/fleet?workspace={workspace.name}")
    expect(page.get_by_text("No Attempt in this range")).to_be_visible()
    task = workspace.task(f"{gate}\ncommit('a.txt', 'a')", title=HOSTILE)
    bar, board = page.locator("#lanes .bar"), page.locator("#board")
    expect(bar).to_contain_text(f"{HOSTILE} · Attempt 1, running")
    gate.open()
    task.ends()
    expect(bar).to_contain_text("Attempt 1, passed")
    done, working = (board.locator(f".lane.{state}") for state in ("done", "working"))
    expect(done).to_contain_text(HOSTILE)

    page.get_by_role("slider").press("Home")
    expect(board).not_to_contain_text(HOSTILE)
    page.get_by_role("button", name="Next", exact=True).click()
    expect(working).to_contain_text(HOSTILE)
    accessible(page)

    page.get_by_role("button", name="Zoom out").click()
    page.reload()
    expect(working).to_contain_text(HOSTILE)
    page.get_by_role("button", name="Back to now").click()
    expect(done).to_contain_text(HOSTILE)


def test_stats_show_an_incomplete_cost_as_such(page, workspace, accessible):
    page.goto(f"/stats?workspace={workspace.name}")
    expect(page.get_by_text("No work in these days")).to_be_visible()
    cost = page.get_by_role("figure").first.locator("strong")
    workspace.task("commit('a', 'a'); result.update(usage(input=2_000_000))", model="claude-haiku-4-5").ends()
    expect(cost).to_have_text("$2.00")
    workspace.task("commit('b', 'b'); result.update(usage(input=500_000))", model=HOSTILE).ends()
    expect(cost).to_have_text("≥ $2.00")
    expect(page.locator(".notice")).to_contain_text(f"{HOSTILE} has no price")
    figures = page.get_by_role("row").filter(has_text=HOSTILE).get_by_role("cell")
    expect(figures).to_have_text(["Unknown", "500k", "1", "Unknown", "1.00", "100%"])
    page.get_by_text("By day, as a table").click()
    expect(page.get_by_label("Figures by Day").locator("tbody tr")).to_have_count(30)
    accessible(page)


def test_the_log_is_filtered_traced_to_its_cause_and_verified(open_console, own_service, repo, accessible):
    task = own_service.workspace(repo).task("commit('a', 'a')", title=HOSTILE)
    task.ends()
    page = open_console(own_service)
    page.goto("/audit")
    page.get_by_label("Type").fill("task.dome")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("task.done")
    page.get_by_label("Type").fill("task.done")
    page.get_by_label("Task", exact=True).fill(f"#{task.id}")
    page.get_by_label("Since").fill("2020-01-01T00:00")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".event")).to_have_count(1)
    page.locator(".event").click()
    page.locator(".causes a").last.click()
    expect(page.locator("#chosen pre")).to_contain_text(HOSTILE)

    verify, result = page.get_by_role("button", name="Verify the record"), page.locator("#verification")
    verify.click()
    expect(result).to_contain_text("The record is intact.")
    next(own_service.data_dir.rglob("prompt.md")).unlink()
    expect(verify).not_to_have_attribute("aria-busy", "true")
    verify.click()
    expect(result).to_contain_text("File missing")
    accessible(page)


def test_operations_runs_a_job_resumes_a_harness_and_keeps_keys(page, service, workspace, gate, accessible):
    service.add_harness("spent", [*AGENT, str(service.scripts)])
    script = f"if turn == 1: say('Usage limit reached. Try again in 3 hours.')\nelse: {gate}; commit('x', 'x')"
    task = workspace.task(script, harness="spent", title="Mend the roof")
    page.goto(f"/operations?workspace={workspace.name}")
    page.get_by_role("group", name="spent").get_by_role("button", name="Resume now").click()
    gate.reached()
    expect(page.locator("#worktrees")).to_contain_text(task["worktree"])
    accessible(page)
    gate.open()
    expect(page.locator("#worktrees")).to_contain_text("No Task holds a worktree")
    expect(page.locator("#process-views")).to_contain_text("Caught up")

    job = page.get_by_role("group", name="Archive retention")
    job.get_by_role("button", name="Run now").click()
    expect(job).to_contain_text("Last run now")

    page.get_by_role("button", name="Add key").click()
    page.get_by_label("Name").fill("from-the-console")
    page.keyboard.press("Enter")
    expect(page.locator("#shown-once pre")).to_contain_text("hmk_")
    key = {"Authorization": f"Bearer {page.locator('#shown-once pre').inner_text()}"}
    page.get_by_role("button", name="Done").click()

    def status():
        return httpx.post(f"{service.url}/graphql", json={"query": "{ position }"}, headers=key, trust_env=False)

    assert status().status_code == 200
    page.get_by_role("group", name="from-the-console").get_by_role("button", name="Revoke").click()
    page.locator("#confirm").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("group", name="from-the-console")).to_have_count(0)
    assert status().status_code == 401


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("/fleet?since=yesterday", "Write a time like"),
        ("/fleet?until=0001-01-01", "Write a time like"),
        ("/fleet?since=2031-01-02&until=2031-01-01", "Give an earlier start"),
        ("/stats?days=week", "Give a whole number"),
        ("/stats?days=999999", "A range holds"),
        ("/audit?task=99999999999", "32-bit"),
        ("/audit?event=999999999", "There is no event"),
        ("/audit?after=x", "is not a cursor"),
    ],
)
def test_a_mistyped_address_says_what_is_wrong(service, address, reason):
    assert reason in service.http.get(address).text


def test_operations_opens_while_the_views_are_failing_and_rebuilds_them(open_console, own_service):
    with connect(own_service) as db:
        db.execute("DROP TABLE harmonic_views.event_index")
    own_service.set("attempts.max", 2)
    eventually(lambda: any(one["error"] for one in own_service.ask("{ processes { error } }")), "a failure")
    page = open_console(own_service)
    page.goto("/operations")
    expect(page.locator("#process-views")).to_contain_text("event_index")
    page.get_by_role("button", name="Rebuild views").click()
    page.locator("#confirm").get_by_role("button", name="Rebuild views").click()
    expect(page.locator(".toast")).to_have_text("The views are rebuilt.")
    assert own_service.ask('{ events(types: ["setting.changed"]) { nodes { position } } }')["nodes"]
