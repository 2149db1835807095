from playwright.sync_api import expect


def test_a_mirrored_ticket_shows_its_route_and_can_be_given_another_harness(page, workspace, repo, accessible):
    workspace.set("autoRunner.enabled", False)
    workspace.set("routing.labels", [{"kind": "route", "name": "reasoning", "harness": "able", "model": "deep"}])
    workspace.set("tracker.kind", "local-markdown")
    workspace.task(draft=True)
    page.goto(f"/?workspace={workspace.name}")
    workspace.set("tracker.enabled", True)
    expect(page.locator(".notice")).to_contain_text("could not be polled")
    repo.commit(
        {".scratch/01-gutters.md": "# Clear the <b>gutters\n\nStatus: ready-for-agent\nLabels: reasoning\n\nSoon.\n"}
    )
    page.get_by_role("button", name="Poll now").click()
    card = page.locator(".card", has_text="Clear the <b>gutters")
    expect(card).to_contain_text("↳ reasoning")
    expect(card).to_contain_text("able · deep")
    expect(page.locator(".notice")).to_have_count(0)

    card.click()
    expect(page.locator("#details")).to_contain_text("routed by ↳ reasoning")
    accessible(page)
    page.get_by_role("button", name="Edit…").click()
    expect(page.get_by_label("What should be done?")).to_be_disabled()
    page.locator("#edit").get_by_label("Harness").select_option("scripted")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#details")).to_contain_text("set on this Ticket")
    expect(page.locator("#details s")).to_have_text("↳ reasoning")
    workspace.set("tracker.enabled", False)
