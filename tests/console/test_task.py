import json
import tarfile

from playwright.sync_api import expect


def press(page, name):
    page.locator("#actions").get_by_role("button", name=name).click()


def state(page):
    return page.locator("#head .state")


def test_an_agent_is_watched_steered_reviewed_merged_and_exported(page, workspace, repo, gate, tmp_path, accessible):
    workspace.set("review.required", True)
    workspace.check("echo all is well")
    task = workspace.task(
        f"""
        if turn == 1:
            update("agent_thought_chunk", content={{"type": "text", "text": "Where to begin?"}})
            update("plan", entries=[{{"content": "Write the price", "status": "in_progress"}}])
            update("tool_call", toolCallId="1", title="Read the shelf", status="in_progress")
            say("I am **nearly**"); say(" there.")
            {gate}
            update("tool_call_update", toolCallId="1", status="failed")
            say("Heard: " + steers.get())
        commit("price.py", f"import math\\nPRICE = {{turn}}\\n")
        """,
        harness="able",
    )
    page.goto(f"/tasks/{task.id}")
    transcript = page.get_by_role("region", name="Transcript")
    expect(transcript.locator(".thought")).to_have_text("Where to begin?")
    expect(transcript.locator(".plan")).to_have_text("Write the price")
    expect(transcript.locator("strong")).to_have_text("nearly")
    expect(page.locator("[aria-current=step]")).to_contain_text("Agent")
    accessible(page)

    page.get_by_role("textbox", name="Steer the agent").fill("Use whole cents")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("textbox", name="Steer the agent")).to_have_value("")
    gate.open()
    expect(transcript.locator(".message").last).to_contain_text("Use whole cents")
    expect(transcript.locator(".tool")).to_have_text("Read the shelffailed")

    expect(state(page)).to_have_text("Review")
    page.get_by_role("tab", name="Changes").click()
    expect(page.locator(".line.added .t-kn")).to_have_text("import")
    page.get_by_role("button", name="Comment on line 2").click()
    page.keyboard.type("One is too cheap")
    page.reload()
    expect(page.get_by_label("Your comment on line 2")).to_have_value("One is too cheap")
    accessible(page)
    press(page, "Reject…")
    page.get_by_label("Reason").fill("Think again")
    page.get_by_role("button", name="Reject", exact=True).click()
    expect(page.locator(".line.added").last).to_contain_text("PRICE = 2")
    assert all(words in task.script.prompts[-1] for words in ("Think again", "price.py:2", "One is too cheap"))

    press(page, "Accept and merge")
    expect(state(page)).to_have_text("Done")
    assert "PRICE = 2" in (repo.path / "price.py").read_text()
    page.get_by_role("tab", name="Attempts").click()
    page.locator("#attempt-2 summary", has_text="tests").click()
    expect(page.locator("#attempt-2")).to_contain_text("all is well")

    again = page.get_by_role("button", name="Export again")
    expect(again).to_be_disabled()
    workspace.set("export.directory.path", str(tmp_path / "exports"))
    workspace.set("export.directory.enabled", True)
    again.click()
    expect(page.locator("#exports")).to_contain_text("Delivered")
    (file,) = (tmp_path / "exports").rglob("*.gz")
    expect(page.locator("#exports")).to_contain_text(file.name)
    again.click()
    expect(page.get_by_text("Earlier Exports (1)")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with tarfile.open(download.value.path()) as bundle:
        assert any(name.endswith("transcript.jsonl") for name in bundle.getnames())
    page.emulate_media(color_scheme="dark")
    accessible(page)


def test_a_failed_export_raises_a_toast_and_says_when_it_is_tried_again(page, workspace, tmp_path):
    workspace.set("export.directory.path", str(tmp_path / "full" / "exports"))
    workspace.set("export.directory.enabled", True)
    (tmp_path / "full").write_text("a file, where a folder is needed")
    task = workspace.task("write('a', 'a')")
    task.ends()
    page.goto(f"/tasks/{task.id}")
    page.get_by_role("button", name="Export again").click()
    expect(page.locator(".toast")).to_contain_text("could not be exported")
    expect(page.locator("#exports")).to_contain_text("Retry 1 of 3 at")


def test_an_escalation_shows_what_the_critic_found_and_is_edited_and_retried(page, workspace, accessible):
    finding = {"file": "a.txt", "line": 1, "message": "This is rude"}
    verdicts = [
        json.dumps({"verdict": v, "summary": "Read it", "findings": f}) for v, f in (("fail", [finding]), ("pass", []))
    ]
    workspace.critic(f"say({verdicts}[turn - 1])")
    task = workspace.task("commit('a.txt', f'{turn}')", settings={"attempts.max": 1})
    page.goto(f"/tasks/{task.id}#attempts")
    expect(page.locator(".verdict")).to_contain_text("a.txt:1 This is rude")
    accessible(page)
    page.keyboard.press("2")
    expect(page.locator(".line.added + .remark")).to_have_text("reviewer This is rude")
    page.keyboard.press("1")
    page.get_by_label("Whose transcript").select_option("Critic reviewer")
    expect(page.locator("#transcript .message")).to_contain_text("Read it")

    press(page, "Edit…")
    page.get_by_label("Priority").select_option("low")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#details")).to_contain_text("low")
    press(page, "Retry…")
    page.get_by_label("Guidance").fill("Be kind")
    page.get_by_role("button", name="Retry", exact=True).click()
    expect(state(page)).to_have_text("Done")
    assert "Be kind" in task.script.prompts[1]
    press(page, "Revert")
    page.locator("#confirm").get_by_role("button", name="Revert").click()
    expect(page.locator("#details")).to_contain_text("Reverted by")


def test_a_permission_is_answered_and_the_task_paused_extended_and_deleted(page, workspace, gate):
    workspace.set("permissions.unattended", {"execute": "ask"})
    task = workspace.task(f"""
        options = [{{"optionId": kind, "name": kind, "kind": kind}} for kind in ("allow_once", "reject_once")]
        answer = ask("session/request_permission", toolCall={{"toolCallId": "1", "kind": "execute"}}, options=options)
        say(answer["result"]["outcome"]["optionId"])
        {gate}
    """)
    page.goto(f"/?workspace={workspace.name}")
    page.get_by_role("region", name="Needs you").locator(".card").click()
    page.get_by_role("button", name="Deny").click()
    expect(page.locator("#transcript")).to_contain_text("reject_once")

    steer = page.get_by_role("textbox", name="Steer the agent")
    press(page, "Pause")
    expect(page.locator("#waits")).to_contain_text("It pauses")
    steer.fill("Half a thou")
    task.send("resumeTask")
    expect(page.locator("#waits")).to_have_count(0)
    page.keyboard.type("ght")
    expect(steer).to_have_value("Half a thought")

    press(page, "More actions")
    press(page, "Extend…")
    page.get_by_label("Minutes").fill("7")
    page.get_by_role("button", name="Extend", exact=True).click()
    expect(page.locator("#story")).to_contain_text("7 min")
    press(page, "More actions")
    press(page, "Delete Task")
    page.locator("#confirm").get_by_role("button", name="Delete Task").click()
    expect(page).to_have_url(f"/?workspace={workspace.name}")
    assert task.get() is None


def test_entrants_stand_side_by_side_and_the_one_picked_is_merged(page, workspace, repo, accessible):
    pairs = [{"harness": "scripted", "model": model} for model in ("left", "right")]
    task = workspace.task("commit('a.txt', session['model'])", bestOf=pairs)
    task.ends("REVIEW")
    page.goto(f"/tasks/{task.id}")
    expect(page.locator(".entrant .line.added code")).to_have_text(["left", "right"])
    accessible(page)
    page.locator(".entrant").last.get_by_role("button", name="Pick").click()
    expect(state(page)).to_have_text("Done")
    assert (repo.path / "a.txt").read_text() == "right"


def test_a_long_transcript_keeps_few_nodes_and_can_be_read_from_end_to_end(page, workspace):
    task = workspace.task("""
        for n in range(3000):
            update("tool_call", toolCallId=str(n), title=f"Step {n}.", status="completed")
        write("a", "a")
    """)
    page.goto(f"/tasks/{task.id}")
    expect(page.get_by_text("Step 2999.")).to_be_in_viewport()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Step 0.")).to_be_in_viewport()
    seen = page.locator("#transcript").evaluate("""async box => {
        const seen = new Set();
        for (let step = 0; step < 40; step++) {
            for (const node of box.querySelectorAll(".tool .clip")) seen.add(node.textContent);
            box.scrollTop += 400;
            await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
        }
        return [...seen];
    }""")
    assert len(seen) > 400 and seen == [f"Step {n}." for n in range(len(seen))]
    assert page.locator("#transcript > *").count() < 200


def test_messages_between_agents_show_with_their_receipts(page, workspace, gate):
    workspace.set("agentMessages.enabled", True)
    listener = workspace.task(f"{gate}; commit('heard', steers.get())", harness="able")
    gate.reached()
    page.goto(f"/tasks/{listener.id}")
    speaker = workspace.task(f"tool('send_message', to={listener.id}, text='I renamed <rows>'); commit('said', 'so')")
    expect(page.locator("#letters")).to_contain_text(f"From #{speaker.id}delivered")
    expect(page.locator("#letters")).to_contain_text("I renamed <rows>")


def test_a_running_check_shows_its_output_and_a_task_deleted_elsewhere_says_so(page, workspace, gate):
    workspace.check(f"printf '\\033[32mhalfway\\033[0m there'; {gate.shell}")
    task = workspace.task("commit('a', 'a')")
    page.goto(f"/tasks/{task.id}#attempts")
    expect(page.locator(".file[open] pre")).to_have_text("halfway there")
    task.send("deleteTask")
    expect(page.get_by_text(f"Task {task.id} was deleted")).to_be_visible()
    assert all("404" in error for error in page.errors)
    page.errors.clear()
