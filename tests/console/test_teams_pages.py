import tomllib

from playwright.sync_api import expect

from processes.teams.recipes import recipes
from tests.teams.conftest import deploy, provider  # noqa: F401
from tests.teams.test_bodies import require
from tests.teams.test_runs import agents

AWKWARD = 'Say <img src=x> of ${input.topic}: C:\\new """ \t\x7f é\n"quoted""'


def test_a_team_is_built_planned_deployed_run_and_let_past_its_gate(page, provider, accessible):  # noqa: F811
    page.goto("/teams/_builder")
    page.get_by_label("Description").fill('A <b>"gated"</b> draft')
    page.locator("#identity [name=name]").fill("built")
    for what, label, name in (
        ("an input", "Input name", "topic"),
        ("a field", "Memory field", "told"),
        ("a hook", "Hook name", "h"),
    ):
        page.get_by_role("button", name=f"Add {what}").click()
        page.get_by_label(label).fill(name)
    page.get_by_role("button", name="Add an agent").click()
    writer, gate = page.locator(".agent").all()
    gate.get_by_label("It is").select_option("ask")
    for row, values in (
        (writer, ("writer", AWKWARD, "draft", "")),
        (gate, ("check", "Ship ${state.draft}", "told", "writr")),
    ):
        for name, value in zip(("name", "text", "writes", "after"), values, strict=True):
            row.locator(f"[name={name}]").fill(value)
    written = tomllib.loads(page.locator("#file").text_content())
    assert (written["agents"]["writer"]["instructions"], written["state"]) == (AWKWARD, {"draft": "text"})

    plan, ship = page.locator("#plan"), page.locator("#deploy")
    plan.click()
    expect(page.locator("#verdict")).to_contain_text("Did you mean 'writer'?")
    expect(ship).to_be_hidden()
    gate.get_by_label("After").fill("writer")
    plan.click()
    expect(page.locator("#verdict")).to_contain_text("writer (mock/small)")
    expect(ship).to_be_visible()
    accessible(page)
    page.get_by_label("Hook name").fill("push")
    expect(ship).to_be_hidden()
    plan.click()
    ship.click()
    expect(page.locator("#verdict")).to_contain_text('harmonic team run built -i "topic=…"')

    page.get_by_role("link", name="Open the team").click()
    assert "/hooks/built/" not in page.content()
    page.get_by_role("button", name="Reveal the URLs").click()
    expect(page.locator("#hook-urls")).to_contain_text("/hooks/built/push/")
    page.get_by_label("topic").fill("tides")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#gate-check")).to_contain_text("Ship [Say <img src=x> of tides")
    page.get_by_label("Note").fill("Shorter, please")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#team-head")).to_contain_text("Completed")
    expect(page.locator("#receipts header")).to_have_text("ReceiptsSealed")
    accessible(page)

    for link, shown in (("Contention", "exclusive"), ("built", "Start a run"), ("Memory", "Shorter, please")):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("main")).to_contain_text(shown)
        expect(page.locator("#team-head")).to_contain_text('A <b>"gated"</b> draft')


def test_the_builder_gives_back_each_recipe_as_it_is(page):
    for name, source in recipes().items():
        page.goto("/teams")
        page.locator(".recipes").get_by_role("link", name=name).click()
        expect(page.locator("#file")).to_contain_text(name)
        assert tomllib.loads(page.locator("#file").text_content()) == tomllib.loads(source)


def test_a_gate_is_reached_from_the_inbox_and_its_run_is_cancelled(page, service, deploy):  # noqa: F811
    require("local")
    body = {"work": ["echo", '{"out": {"fine": true}}'], "writes": ["out"]}
    head = '[schedule]\ncron = "0 7 1 1 *"\n[state]\nout = "json"\n'
    name = deploy(head + agents(body=body, gate={"ask": "Go on with it?", "after": ["body"]}))
    service.cli("team", "run", name)
    page.goto("/inbox")
    page.get_by_role("link", name="Go on with it?").click()
    expect(page.locator("#receipt-body")).to_contain_text("local (bubblewrap)")
    expect(page.locator("#produced")).to_contain_text('"fine": true')
    page.get_by_role("button", name="Cancel the run").click()
    page.locator("#confirm").get_by_role("button", name="Cancel the run").click()
    expect(page.locator("#waterfall")).to_contain_text("Did not finish")
    page.get_by_role("link", name=name).click()
    expect(page.locator("#schedule")).to_contain_text("0 7 1 1 * in UTC")
    assert page.get_by_role("link", name="Edit").count() == 0
