"""What agents are sent, and how an operator changes it."""

import pytest

from tests.support.service import Refusal

PREVIEW = """query($a: String!, $w: String, $c: [PromptEntry!], $v: [PromptEntry!], $d: [PromptEntry!]) {
    promptPreview(anatomy: $a, workspace: $w, conditions: $c, values: $v, drafts: $d) {
        text problems { part message } cards { condition alternatives includedBy inPreview part { key tags } } } }"""
SET = "mutation($k: String!, $t: String!, $w: String) { setPrompt(key: $k, text: $t, workspace: $w) { tags } }"


def preview(workspace, anatomy, conditions=None, values=None, drafts=None):
    given = {"c": conditions, "v": values, "d": drafts}
    entries = {name: [{"key": k, "value": v} for k, v in (one or {}).items()] for name, one in given.items()}
    return workspace.service.ask(PREVIEW, a=anatomy, w=workspace.name, **entries)


def test_the_archived_prompt_is_the_preview_for_the_same_conditions(workspace, repo):
    workspace.service.ask(SET, k="task", t="In {workspace}: {prompt}\n{fragment.noChange}", w=workspace.name)
    workspace.service.ask(SET, k="noChange", t="Mind {baseBranch}.", w=workspace.name)
    workspace.check("test -e turn2 || { echo 'no {prompt} yet'; exit 3; }")
    start = repo.git("rev-parse", "--short=12", "HEAD")
    task = workspace.task("commit(f'turn{turn}', ''); say('All {output} done.')")
    failure = task.ends()["attempts"][0]["failure"]
    end = repo.git("log", "--format=%H", "--", "turn1")[:12]
    values = {"prompt": str(task.script), "commits": f"{start}..{end}", "lastWords": "All {output} done."}
    values |= {"failure": failure, "output": "no {prompt} yet"}

    shown = preview(workspace, "implementation", {"previous": "failed", "takenOver": "on"}, values)["text"]

    assert task.file("prompt.md").decode() == task.script.prompts[1] == shown
    assert task.script.prompts[0] == f"In {workspace.name}: {task.script}\nMind main."
    assert all(text in shown for text in values.values())


def test_a_critic_is_sent_the_preview_of_its_own_prompt(workspace, repo):
    critic = workspace.critic("""say('{"verdict": "pass", "summary": "Fine."}')""")
    base = repo.git("rev-parse", "HEAD")
    task = workspace.task("commit('x', '')")
    task.ends()
    values = {"task": str(task.script), "base": base, "head": repo.git("rev-parse", "HEAD^2")}
    assert critic.prompts == [preview(workspace, "critic", values=values)["text"]]


def test_a_rejection_reads_as_the_operators_and_an_edit_leaves_sent_prompts_alone(workspace):
    workspace.set("review.required", True)
    task = workspace.task("commit(f'turn{turn}', '')")
    task.ends("REVIEW")
    first = task["files"][0]["name"].rpartition("/")[0]
    workspace.service.ask(SET, k="task", t="Edited. {prompt}", w=workspace.name)
    task.send("rejectTask", 'reason: "Too plain", comments: [{file: "turn1", line: 2, message: "Why two?"}]')
    task.until(lambda task: len(task["attempts"]) == 2 and task["state"] == "REVIEW")

    second = task.script.prompts[1]
    assert second.startswith("Edited. ") and "The operator reviewed" in second and "did not pass" not in second
    assert "\n\nToo plain\n\n" in second and second.endswith("\n\n- turn1:2: Why two?")
    assert workspace.service.http.get(f"/tasks/{task.id}/files/{first}/prompt.md").text == str(task.script)


def test_cards_show_order_conditions_alternatives_and_what_a_draft_lacks(workspace):
    shown = preview(workspace, "critic", {"role": "judge"}, drafts={"judge": "Pick. {fragment.readOnly}"})
    role, restraint, judge = shown["cards"][:3]
    assert (role["alternatives"], role["condition"], role["inPreview"]) == ("Kind of review", "One candidate", False)
    assert (restraint["includedBy"], restraint["part"]["tags"]) == ("fragment.criticRole", ["FRAGMENT", "SHARED"])
    assert judge["inPreview"] and judge["part"]["tags"] == ["TEMPLATE", "FIX"]
    assert {"key": "critic", "tags": ["PER_CRITIC"]} in [card["part"] for card in shown["cards"]]
    assert shown["problems"] == [{"part": "judge", "message": "Judge prompt must still contain {entrants}."}]
    assert shown["text"].startswith("Pick. You may read")


def test_a_text_is_checked_when_it_is_set_as_a_plain_setting_too(workspace):
    with pytest.raises(Refusal, match="There is no fragment"):
        workspace.set("prompts.task", "{prompt} {fragment.nothing}")


def test_the_cli_sets_shows_finds_previews_and_reverts(workspace, tmp_path):
    def prompt(*words, **options):
        return workspace.service.cli("prompt", *words, "-w", workspace.name, **options)

    file = tmp_path / "from notepad.txt"
    file.write_bytes("\ufeffSoignez ça. \r\n\r\n{prompt}\r\n".encode())
    prompt("set", "task", file)
    assert workspace.service.json("prompt", "show", "task", "-w", workspace.name)["text"] == "Soignez ça.\n\n{prompt}"
    assert "template, modified" in prompt("list", "implementation")
    assert prompt("search", "soignez", "ÇA").splitlines()[1].split()[:3] == ["task", "implementation", "text"]
    assert prompt("preview", "--value", "prompt=Go", "--when", "looping").startswith("Soignez ça.\n\nGo\n\nYou have")
    assert "must still contain {prompt}" in prompt("preview", "--draft", "task=-", stdin="Nothing", code=1)
    file.write_bytes("{prompt}".encode("utf-16"))
    assert "Save it as UTF-8" in prompt("set", "task", file, code=1)
    assert prompt("revert", "task") == "Task prompt now has the default text.\n"


def test_a_critic_whose_prompt_names_an_unknown_fragment_is_refused(workspace):
    with pytest.raises(Refusal, match="There is no fragment"):
        workspace.critic("", prompt="{fragment.nothing}")
