from playwright.sync_api import expect


def task_prompt(workspace):
    query = "query($w: String) { promptParts(workspace: $w) { name text source } }"
    return next(part for part in workspace.service.ask(query, w=workspace.name) if part["name"] == "Task prompt")


def test_a_prompt_is_edited_with_a_preview_then_saved_and_reverted(page, workspace, accessible):
    page.goto(f"/settings/prompts?workspace={workspace.name}")
    card, compiled = page.get_by_role("group", name="Task prompt", exact=True), page.locator("#compiled")
    save = page.get_by_role("button", name="Save changes")
    expect(card).to_contain_text("In preview")
    card.locator(".part-head").click()
    card.get_by_role("textbox").fill("<i>Be brief</i> in ")
    expect(card.locator(".badge.bad")).to_have_text("Fix")
    expect(card.get_by_role("alert")).to_contain_text("{prompt}")
    save.click()
    expect(page.locator("#save-bar")).to_contain_text("1 to fix")
    accessible(page)

    card.get_by_role("button", name="{workspace}", exact=True).click()
    card.get_by_role("button", name="{prompt}", exact=True).click()
    expect(compiled).to_contain_text(f"<i>Be brief</i> in {workspace.name}")
    assert task_prompt(workspace)["text"] == "{prompt}"
    save.click()
    expect(card).not_to_contain_text("Unsaved")
    expect(card).to_contain_text("Modified")
    assert task_prompt(workspace)["text"] == "<i>Be brief</i> in {workspace}{prompt}"

    card.get_by_role("button", name="Revert").click()
    expect(card.get_by_role("textbox")).to_have_value("{prompt}")
    expect(compiled).not_to_contain_text("Be brief")
    save.click()
    expect(save).to_be_hidden()
    assert task_prompt(workspace)["source"] == "DEFAULT"


def test_sample_conditions_change_the_preview_and_search_opens_a_part(page, workspace):
    page.goto(f"/settings/prompts?workspace={workspace.name}")
    page.get_by_role("combobox", name="Kind of Task").select_option(label="Mirrored ticket")
    expect(page.get_by_role("group", name="Drive prompt")).to_contain_text("In preview")
    page.get_by_role("switch", name="Retried with guidance").check()
    expect(page.locator("#compiled")).to_contain_text("Retry guidance")
    expect(page.locator("#save-bar")).to_be_hidden()

    search = page.get_by_placeholder("Search prompts…")
    search.fill("epic resolve prompt")
    expect(page.locator("#match-count")).to_contain_text("in Epic verification fix")
    page.locator("#matches button").first.click()
    expect(page.get_by_label("Text of Epic resolve prompt")).not_to_be_editable()
    search.press("Escape")
    expect(page.locator("#matches button")).to_have_count(0)

    page.get_by_role("button", name="Critic review", exact=True).click()
    link = page.get_by_role("link", name="on the Verification tab").first
    expect(link).to_have_attribute("href", f"/settings/verification?workspace={workspace.name}#checks")


def test_on_a_phone_the_preview_is_behind_a_button(open_console, service, accessible):
    page = open_console(service, viewport={"width": 390, "height": 844}, color_scheme="dark")
    page.goto("/settings/prompts")
    expect(page.locator("#compiled")).to_be_hidden()
    page.get_by_role("button", name="Show compiled preview").click()
    expect(page.locator("#compiled pre").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    accessible(page)
