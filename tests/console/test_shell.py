from playwright.sync_api import expect


def test_the_inbox_shows_an_escalation_as_it_happens_and_drops_it_with_its_cause(page, workspace, accessible):
    page.goto(f"/inbox?workspace={workspace.name}")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    workspace.set("attempts.max", 1)
    workspace.check("exit 1")
    task = workspace.task("write('a.txt', 'a')", title="Mend the roof")
    expect(page.locator(".inbox-item")).to_contain_text("Mend the roof")
    expect(page.locator(".toast")).to_contain_text(f"#{task.id} needs you")
    accessible(page)
    task.send("cancelTask")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
