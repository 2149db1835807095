import re

import pytest
from playwright.sync_api import expect

from api.console.graph import arrange
from tests.support.service import Task


def lane(page, title):
    return page.get_by_role("region", name=title)


def test_a_task_written_on_the_board_crosses_it_live_and_is_merged(page, workspace, repo, gate, accessible):
    workspace.task(draft=True)
    page.goto(f"/?workspace={workspace.name}")
    page.keyboard.press("n")
    script = workspace.service.script(f"{gate}; write('a', 'a')")
    page.get_by_label("What should be done?").fill(f"Paint the door\n{script}")
    page.locator("#new-task").get_by_label("Priority").select_option("high")
    accessible(page)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="New Task").click()
    page.get_by_role("button", name="Create", exact=True).click()
    expect(lane(page, "In progress").locator(".card")).to_contain_text(
        re.compile("Paint the door.*Agent.*high.*scripted", re.S)
    )
    accessible(page)
    gate.open()
    expect(lane(page, "Done")).to_contain_text("Paint the door")
    assert (repo.path / "a").read_text() == "a"


def test_a_refusal_shows_and_what_was_written_stays(page, workspace):
    workspace.task(draft=True)
    page.goto(f"/?workspace={workspace.name}")
    page.keyboard.press("n")
    page.get_by_label("What should be done?").fill("Oil the hinges")
    page.get_by_text("More options").click()
    page.get_by_label("Blocked by").fill("#999999")
    page.get_by_role("button", name="Save as draft").click()
    expect(page.locator(".toast")).to_contain_text("999999")
    workspace.task(draft=True)
    expect(lane(page, "Drafts").locator(".card")).to_have_count(2)
    expect(page.get_by_label("What should be done?")).to_have_value("Oil the hinges")


def test_it_is_dense_and_can_be_searched_filtered_and_paged(page, workspace):
    workspace.set("autoRunner.enabled", False)
    for number in range(115):
        workspace.task(title=f"Fix leak L{number}", draft=number >= 12, priority="HIGH" if number == 70 else "NORMAL")
    page.goto(f"/?workspace={workspace.name}")
    expect(lane(page, "Drafts").locator(".count")).to_have_text("103")
    expect(lane(page, "Ready").locator(".card").first).to_contain_text("The Auto-Runner is off.")
    bottoms = page.locator(".card").evaluate_all("cards => cards.map(card => card.getBoundingClientRect().bottom)")
    assert sum(bottom < 986 for bottom in bottoms) >= 25  # With only two of the five lanes in use.

    page.keyboard.press("/")
    page.keyboard.type("LEAK l114")
    expect(page.locator(".card-title")).to_have_text(["Fix leak L114"])
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_role("searchbox").clear()
    page.get_by_label("Filter by priority").select_option("high")
    expect(page.locator(".card-title")).to_have_text(["Fix leak L70"])
    page.get_by_label("Filter by priority").select_option("")
    page.get_by_role("link", name="All 103 draft").click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".card-title")).to_have_text([f"Fix leak L{number}" for number in (112, 113, 114)])


def test_the_palette_finds_a_task_and_dragging_queues_it(page, workspace):
    task = workspace.task("write('a', 'a')", title="Tune the harpsichord", draft=True)
    page.goto(f"/?workspace={workspace.name}")
    page.locator(".card").drag_to(lane(page, "Ready"))
    task.ends()
    page.keyboard.press("Control+k")
    page.keyboard.type("harpsi")
    expect(page.get_by_role("option", name="Tune the harpsichord")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Tune the harpsichord")


def test_an_old_board_and_the_graph_show_what_waited_for_what(page, workspace, service, accessible):
    first = workspace.task("write('a', 'a')", title="Dig", draft=True)
    second = workspace.task("write('b', 'b')", title="Plant", blockers=[first.id])
    page.goto(f"/graph?workspace={workspace.name}")
    expect(page.locator(".card-title")).to_have_text(["Dig", "Plant"])
    accessible(page)
    then = page.locator("body").get_attribute("data-position")
    first.send("queueTask")
    second.ends()
    expect(page.get_by_text("No Task waits for another")).to_be_visible()
    page.goto(f"/?workspace={workspace.name}&asOf={then}")
    expect(lane(page, "Ready")).to_contain_text(f"Blocked by #{first.id} (draft)")


def test_an_epic_is_made_on_the_board_and_follows_its_members(page, workspace, accessible):
    workspace.set("autoRunner.enabled", False)
    first, second = (workspace.task(f"write('{name}', 'a')", title=name) for name in ("walls", "roof"))
    page.goto(f"/?workspace={workspace.name}")
    page.get_by_role("button", name="New Epic").click()
    page.locator("#new-epic").get_by_label("Title").fill("A shed")
    page.get_by_label("Members").fill(f"#{first.id}")
    page.get_by_role("button", name="Create Epic").click()
    page.get_by_label("A Task's number").fill(str(second.id))
    page.get_by_role("button", name="Add Member").click()
    expect(page.get_by_text("0 of 2 done")).to_be_visible()
    accessible(page)
    workspace.set("autoRunner.enabled", True)
    expect(page.get_by_text("2 of 2 done")).to_be_visible()
    Task(workspace.service, int(page.url.rpartition("/")[2])).ends()


def test_no_two_tasks_share_a_place_in_the_graph_and_each_follows_its_blockers():
    links = [(1, 2), (1, 3), (2, 4), (3, 4), (5, 4), (1, 4), (6, 7), (4, 8)]
    places = arrange(links)
    assert len(set(places.values())) == 8
    assert all(places[blocker][0] < places[task][0] for blocker, task in links)
    assert places[6][1] == places[7][1]


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/tasks/999999", 404, "no Task 999999"),
        ("/tasks/99999999999999999999", 404, "no Task"),
        ("/?workspace=nowhere", 404, "no Workspace"),
        ("/?state=drafts", 404, "Did you mean"),
        ("/?priority=urgent", 404, "high, normal or low"),
        ("/?asOf=noon", 400, "whole number"),
        ("/?search=%00", 400, "at most"),
        ("/inbox?after=x", 400, "cursor"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(service, address, status, said):
    answer = service.http.get(address)
    assert (answer.status_code, answer.headers["content-type"][:9]) == (status, "text/html")
    assert said in answer.text
