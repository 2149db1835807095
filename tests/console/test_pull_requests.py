from playwright.sync_api import expect

from tests.forges.conftest import clis, github, origin, service, workspace  # noqa: F401


def test_a_proposed_task_links_to_its_pull_request_and_merges_it(page, workspace, github):  # noqa: F811
    task = workspace.task("commit('new.txt', 'new')")
    task.ends("PROPOSED")
    page.goto(f"/?workspace={workspace.name}")
    page.get_by_role("region", name="Needs you").locator(".card").click()
    expect(page.locator("#details a")).to_have_attribute("href", task.get("pullRequest")["pullRequest"])
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator("#head .state")).to_have_text("Done")
