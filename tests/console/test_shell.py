import socket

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


def test_a_newcomer_signs_in_sets_up_and_rides_out_a_restart(open_console, new_service, repo, accessible):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    service = new_service(env={"HARMONIC_PORT": str(port)}).start().with_scripted_agent()
    service.ask('mutation { setPassword(password: "correct horse battery") }')
    page = open_console(service, signed_in=False, viewport={"width": 390, "height": 844})
    page.goto("/")
    for password in ("wrong", "correct horse battery"):
        accessible(page)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("not the password" if password == "wrong" else "Add a repository")).to_be_visible()

    accessible(page)
    page.get_by_label("The repository's path").fill(str(repo.path))
    page.get_by_role("button", name="Add repository").click()
    expect(page.get_by_text("Harmonic works on")).to_be_visible()
    page.get_by_label("The check's command").fill("test -f a")
    page.get_by_role("button", name="Add check").click()
    expect(page.get_by_text("Work merges only once it passes tests")).to_be_visible()
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).not_to_be_checked()

    page.get_by_role("button", name="Write a Task").click()
    prompt = str(service.script("write('a', 'a')"))
    page.get_by_label("What should be done?").fill(prompt)
    assert not page.errors
    service.stop()
    expect(page.locator("#offline")).to_be_visible()
    service.start()
    service.ask('mutation { createTask(input: {workspace: "my-repo", prompt: "Made meanwhile", draft: true}) { id } }')
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator(".card")).to_contain_text("Made meanwhile")
    assert all("net::ERR" in error for error in page.errors)
    page.errors.clear()

    page.get_by_role("button", name="Create", exact=True).click()
    expect(page.locator("#lane-ready")).to_contain_text("The master switch is off.")
    page.get_by_role("switch").click()
    expect(page.locator("#lane-done")).to_contain_text(prompt)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    accessible(page)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()
