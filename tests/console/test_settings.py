import itertools
import shutil

import msgspec
import pytest
from playwright.sync_api import expect

from api.console.settings_tabs import OTHER, label_of, section_of
from tests.support.receiver import Receiver
from tests.support.service import AGENT, Service

APART = ("prompts.", "harnesses", "conversations.permissionRules")
TABS = ("", "/verification", "/integrations", "/archive", "/notifications", "/security", "/workspaces", "/other")


@pytest.fixture(scope="module")
def service(scratch_home, tmp_path_factory):
    """These tests change global settings. Their pages say which agents are installed, so its PATH has none."""
    home = tmp_path_factory.mktemp("settings")
    (programs := home / "programs").mkdir()
    for found in filter(None, map(shutil.which, ("git", "sh", "unshare", "setpriv"))):
        (programs / found.rpartition("/")[2]).symlink_to(found)
    own = Service(home, env={"PATH": str(programs)}).start().with_scripted_agent()
    own.add_harness("careful", [*AGENT, str(own.scripts)], models=["small", "large"], defaultModel="large")
    yield own
    own.stop()


def setting(service, key, workspace=None, field="value"):
    query = "query($k: String!, $w: String) { setting(key: $k, workspace: $w) { value own source } }"
    return service.ask(query, k=key, w=workspace and workspace.name)[field]


def row(page, key):
    return page.locator(f"[id='{key}']")


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def save(page):
    button(page, "Save changes").click()
    expect(page.locator("#save-bar")).to_be_hidden()


def test_every_setting_has_a_control_on_one_tab_and_every_tab_is_accessible(page, service, workspace, accessible):
    for name in (None, workspace.name):
        shown = []
        for tab in TABS:
            page.goto(f"/settings{tab}?workspace={name or ''}")
            shown += page.locator("[data-setting]:has(fieldset > *)").evaluate_all("rows => rows.map(row => row.id)")
            expect(page.locator("#save-bar")).to_be_hidden()
            if bool(name) == (tab != "/integrations"):
                accessible(page)
        declared = [one["key"] for one in service.ask("query($w: String) { settings(workspace: $w) { key } }", w=name)]
        assert sorted(shown) == sorted(key for key in declared if not key.startswith(APART))


def test_a_workspace_overrides_a_global_value_and_goes_back_to_it(page, service, workspace):
    page.goto(f"/settings?workspace={workspace.name}")
    field = row(page, "attempts.max")
    number = field.get_by_role("spinbutton")
    expect(field).to_contain_text("Inherited from global default")
    expect(number).to_be_disabled()
    service.set("attempts.max", 5)
    expect(number).to_have_value("5")

    field.get_by_role("switch").check()
    number.fill("7")
    save(page)
    assert (setting(service, "attempts.max", workspace), setting(service, "attempts.max")) == (7, 5)

    button(field, "Reset to default").click()
    expect(number).to_have_value("5")
    save(page)
    assert setting(service, "attempts.max", workspace, "source") == "GLOBAL"


def test_a_refusal_shows_at_its_field_and_unsaved_edits_are_not_lost(page, service):
    page.goto("/settings/archive")
    row(page, "export.s3.bucket").get_by_role("textbox").fill("Not A Bucket")
    row(page, "export.s3.prefix").get_by_role("textbox").fill(" team ")
    row(page, "archive.retention.days").get_by_role("spinbutton").press_sequentially("1e")
    button(page, "Add pattern").click()
    page.get_by_label("Id", exact=True).fill("Staff id")
    page.get_by_label("Regular expression").fill("EMP-[0-9]+")
    button(page, "Save changes").click()
    expect(page.locator("#save-bar")).to_contain_text("3 unsaved changes, 3 to fix")
    expect(row(page, "export.s3.bucket").get_by_role("alert")).to_contain_text("cannot be a bucket")
    expect(row(page, "archive.retention.days").get_by_role("alert")).to_contain_text("enter a number")
    expect(row(page, "export.redaction.patterns").get_by_role("alert")).to_contain_text("Row 1, Id: Use small letters")
    assert setting(service, "export.s3.prefix") == "team"

    service.set("export.s3.bucket", "theirs")
    expect(row(page, "export.s3.bucket")).to_contain_text("changed elsewhere")
    page.get_by_role("link", name="Execution").click()
    button(page, "Go back").click()
    expect(row(page, "export.s3.bucket").get_by_role("textbox")).to_have_value("Not A Bucket")
    button(page, "Discard").click()
    expect(row(page, "export.s3.bucket").get_by_role("textbox")).to_have_value("theirs")
    expect(page.locator("#save-bar")).to_be_hidden()


def test_global_checks_are_reordered_and_turned_off_in_a_workspace_but_not_edited(page, service, workspace, accessible):
    page.goto("/settings/verification")
    checks = row(page, "checks")
    for name, line in (("unit", "pytest -k 'a or b'"), ("lint", "ruff check . && mypy"), ("docs", "make docs")):
        button(checks, "Add command").click()
        checks.get_by_label("Name").last.fill(name)
        checks.get_by_label("Command").last.fill(line)
    accessible(page)
    save(page)
    commands = [check["command"] for check in setting(service, "checks")]
    assert commands == [["pytest", "-k", "a or b"], ["sh", "-c", "ruff check . && mypy"], ["make", "docs"]]

    page.goto(f"/settings/verification?workspace={workspace.name}")
    expect(checks.get_by_role("textbox")).to_have_count(0)
    grips = checks.locator(".grip")
    grips.nth(2).drag_to(checks.locator("li").first, target_position={"x": 20, "y": 2})
    expect(checks.locator("li strong")).to_have_text(["docs", "unit", "lint"])
    grips.first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    grips.nth(1).press("ArrowUp")
    checks.get_by_label("Use unit here").uncheck()
    save(page)
    assert [check["name"] for check in setting(service, "checks", workspace)] == ["lint", "docs"]
    assert [check["name"] for check in setting(service, "checks")] == ["unit", "lint", "docs"]


def test_changing_a_routes_harness_resets_its_model(page, service, workspace):
    page.goto(f"/settings?workspace={workspace.name}")
    routes = row(page, "routing.labels")
    button(routes, "Add route").click()
    routes.get_by_label("Label").fill("<b>hard</b>")
    routes.get_by_label("Model").fill("anything")
    routes.get_by_role("combobox", name="Harness").select_option("careful")
    expect(routes.get_by_role("combobox", name="Model")).to_have_value("large")
    save(page)
    route = {"kind": "route", "name": "<b>hard</b>", "harness": "careful", "model": "large"}
    assert setting(service, "routing.labels", workspace) == [route]


def test_harnesses_and_prices_are_edited_with_controls(page, service, accessible):
    page.goto("/settings/integrations")
    before = {one["name"]: one["profile"] for one in service.ask("{ harnesses { name profile } }")}
    gemini = page.get_by_role("group", name="gemini")
    expect(gemini).to_contain_text("Not installed")
    button(gemini, "Edit").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Default Model").fill("no-such")
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("is not among")
    accessible(page)
    dialog.get_by_label("Default Model").fill("auto")
    button(dialog, "Save").click()
    expect(gemini).to_contain_text("Modified")
    assert setting(service, "harnesses")["gemini"] == before["gemini"] | {"defaultModel": "auto"}

    prices = row(page, "prices")
    for _ in range(2):
        button(prices, "Add price").click()
        for label, text in (("Model", "local"), ("Input", "0.5"), ("Output", "2")):
            prices.get_by_label(label).last.fill(text)
    button(page, "Save changes").click()
    expect(prices.get_by_role("alert")).to_contain_text("local is in the list twice")
    button(prices, "Remove").last.click()
    save(page)
    assert setting(service, "prices") == {"local": {"input": 0.5, "output": 2}}


def test_a_destination_is_tested_only_as_it_is_saved_and_a_secret_is_never_shown(page, service, workspace, tmp_path):
    page.goto(f"/settings/archive?workspace={workspace.name}")
    path, probe = row(page, "export.directory.path"), button(page, "Test Destination").first
    path.get_by_role("switch").check()
    path.get_by_role("textbox").fill(str(tmp_path / "out"))
    expect(probe).to_be_disabled()
    save(page)
    probe.click()
    expect(page.locator("output").first).to_contain_text("Wrote and removed probe object")

    secret = page.get_by_role("group", name="Secret access key")
    button(secret, "Set").click()
    secret.get_by_label("Value").fill("hunter2-hunter2")
    button(secret, "Save").click()
    expect(button(secret, "Replace")).to_be_visible()
    assert "hunter2" not in page.content() and secret.locator("input").input_value() == ""
    button(secret, "Clear").click()
    button(page.locator("#confirm"), "Clear").click()
    expect(secret).to_contain_text("Not set")


def test_a_channel_is_added_with_its_events_and_tested(page, service):
    receiver = Receiver()
    try:
        page.goto("/settings/notifications")
        button(page, "Add channel").click()
        page.get_by_label("Name").fill("team")
        page.get_by_label("URL").and_(page.locator("[name=url]")).fill(receiver.url)
        for index, box in enumerate(page.locator("[data-list] input").all()):
            box.set_checked(index == 0)
        button(page, "Add").click()
        expect(page.locator("#shown-once pre")).to_contain_text("whsec_")
        button(page, "Done").click()
        button(page, "Send a test").click()
        expect(page.locator("output")).to_have_text("Delivered.")
        assert len(receiver.posts) == len(service.ask("{ channels { events } }")[0]["events"]) == 1
        button(page, "Remove").click()
        button(page.locator("#confirm"), "Remove").click()
        expect(page.get_by_text("No channel yet")).to_be_visible()
    finally:
        receiver.close()


def test_a_new_password_signs_the_browser_out_and_in_again(page):
    page.goto("/settings/security")
    button(page, "Set password").click()
    page.get_by_label("New password").fill("correct horse")
    button(page, "Save and sign out").click()
    page.wait_for_url("**/login*")
    page.get_by_label("Password").fill("correct horse")
    button(page, "Sign in").click()
    expect(button(page, "Change password")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "401" not in error]  # The stream may try once, signed out.


def test_the_trackers_fields_follow_the_choice_and_it_is_verified_as_saved(page, service, workspace, accessible):
    (workspace.repo.path / "tickets").mkdir()
    page.goto(f"/settings/integrations?workspace={workspace.name}")
    expect(page.locator("#resolved")).to_contain_text("Enable mirroring to resolve the tracker")
    expect(page.locator("#detected")).to_contain_text("None detected from the origin remote")
    expect(page.get_by_label("Ready for agent")).to_have_attribute("placeholder", "ready-for-agent")
    kind, token = page.get_by_label("Configured Tracker"), page.get_by_role("group", name="Jira token")
    expect(token).to_be_hidden()

    kind.select_option("Jira")
    expect(token).to_contain_text("Not set")
    expect(row(page, "tracker.jira.projectKey")).to_contain_text("(required)")
    page.get_by_label("Email").fill("ada@example.com")
    page.get_by_label("Auth mode").select_option("Data Center")
    expect(page.get_by_label("Email")).to_be_hidden()
    accessible(page)

    kind.select_option("Local Markdown")
    page.get_by_label("Folder").fill("tickets")
    page.get_by_role("switch", name="Enabled").check()
    expect(button(page, "Verify tracker")).to_be_disabled()
    save(page)
    expect(page.locator("#resolved")).to_contain_text("Resolved: Local Markdown via Configured")
    assert setting(service, "tracker.jira.email", workspace) is None, "What is out of sight is not saved."
    button(page, "Verify tracker").click()
    expect(page.locator("output").first).to_contain_text("Verified")
    button(page, "Verify repository").click()
    expect(page.locator("output.bad")).to_contain_text("origin")


def test_a_setting_that_the_console_has_never_heard_of_gets_a_place_a_label_and_a_control(page):
    class Box(msgspec.Struct, rename="camel", tag="box", tag_field="kind"):
        image: str
        memory_limit: int | None = None
        mounts: dict[str, list[str]] = {}

    class Bare(msgspec.Struct, tag="bare", tag_field="kind"):
        quiet: bool = False

    assert (section_of("sandbox.idleSeconds"), label_of("sandbox.idleSeconds")) == (
        OTHER.sections[0],
        "Sandbox idle (seconds)",
    )
    page.goto("/settings")
    values = [
        (Box | Bare | None, {"kind": "box", "image": "debian", "memoryLimit": 2, "mounts": {"a": ["b", "c"]}}),
        (list[Box | Bare], [{"kind": "bare", "quiet": True}]),
        (dict[str, float], {"a": 0.5}),
        (list[int], [3, 1]),
        (tuple[int, str], [1, "a"]),
        (int | str, "ten"),
        (bool | None, None),
    ]
    read = "async ([schema, value]) => (await import('/static/controls.js')).control(schema, value, {}).read()"
    for kind, value in values:
        assert page.evaluate(read, [msgspec.json.schema(kind), value]) == value


def test_a_command_reads_back_as_the_words_that_it_was_shown_from(page):
    page.goto("/settings")
    words = ["a", "", "a b", "it's", '"', "$HOME", "*", "x=1", "a\nb", "é", "\\", "&&", "sh", "-c"]
    commands = [list(three) for three in itertools.product(words, repeat=3)]
    there_and_back = """async commands => {
        const { toArgv, toLine } = await import('/static/argv.js');
        return commands.map(argv => toArgv(toLine(argv)));
    }"""
    assert page.evaluate(there_and_back, commands) == commands


def test_a_permission_rule_is_listed_and_revoked_after_asking(page, service, workspace):
    workspace.set("conversations.permissionRules", ["read", "edit"])
    page.goto("/settings/security")
    revoke = button(page, f"Revoke edit in {workspace.name}")
    revoke.click()
    button(page.locator("#confirm"), "Revoke").click()
    expect(revoke).to_have_count(0)
    assert setting(service, "conversations.permissionRules", workspace) == ["read"]


def test_a_critic_that_is_a_team_stays_one_while_its_list_is_edited(page, service, workspace):
    panel = {"kind": "critic", "name": "panel", "team": "reviewers"}
    workspace.set("epicChecks", [panel])
    page.goto(f"/settings/verification?workspace={workspace.name}")
    checks = row(page, "epicChecks")
    expect(checks.get_by_role("textbox", name="Team")).to_have_value("reviewers")
    button(checks, "Add Critic").click()
    checks.get_by_label("Name").last.fill("second")
    save(page)
    second = {"kind": "critic", "name": "second", "harness": "scripted"}
    assert setting(service, "epicChecks", workspace) == [panel, second]

    checks.get_by_role("combobox", name="Harness").first.select_option("careful")
    save(page)
    changed = {"kind": "critic", "name": "panel", "harness": "careful", "model": "large"}
    assert setting(service, "epicChecks", workspace) == [changed, second]
