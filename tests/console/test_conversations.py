from playwright.sync_api import expect

from tests.support.chat import script

AGENT = """
say("I will fix the **greeting**." if turn == 1 else "Anything else?")
if turn == 1:
    change = {"type": "diff", "path": "hello.py", "oldText": "print('helo')", "newText": "print('<b>hello</b>')"}
    update("tool_call", toolCallId="call", title="Edit hello.py", kind="edit")
    said = wants("edit", "Edit hello.py", content=[change])
    update("tool_call_update", toolCallId="call", status="completed")
    say(f"You said {said}.")
"""


def test_a_conversation_from_its_start_through_a_request_to_a_task(page, service, workspace, gate, accessible):
    page.goto(f"/conversations?workspace={workspace.name}")
    accessible(page)
    page.get_by_label("Your first message").fill(first := str(script(service, f"{gate}{AGENT}")))
    page.get_by_role("button", name="Start", exact=True).click()

    request, transcript = page.get_by_label("Permission request"), page.get_by_label("Transcript")
    expect(transcript).to_contain_text(first)
    gate.open()
    expect(request).to_contain_text("+print('<b>hello</b>')")
    accessible(page)
    page.get_by_label("Your message").fill("Thanks")
    request.get_by_role("button", name="Always in this Workspace").click()
    expect(transcript).to_contain_text("You said yes.")
    expect(request).to_be_hidden()
    page.get_by_role("button", name="Send").click()
    expect(transcript).to_contain_text("Anything else?")

    page.get_by_role("button", name="Revoke edit").click()
    page.locator("#confirm").get_by_role("button", name="Revoke").click()
    expect(page.locator("#rules")).to_contain_text("None yet")
    accessible(page)

    page.get_by_role("button", name="Turn into a Task").click()
    page.get_by_label("Keep it as a draft").check()
    page.get_by_role("button", name="Create the Task").click()
    page.wait_for_url("**/tasks/*")
    expect(page.get_by_role("heading", level=1)).to_have_text(first)
