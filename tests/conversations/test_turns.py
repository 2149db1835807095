import os
import signal

import pytest

from tests.support.chat import Chat
from tests.support.service import Refusal, Task
from tests.support.waiting import alive, eventually


def test_one_agent_answers_every_turn_in_the_workspaces_directory(workspace):
    chat = Chat(workspace, "say(f'Reply {turn}')")
    assert chat.rests()["reply"] == "Reply 1"
    assert chat.say("Go on").rests() == {
        "said": "Go on",
        "reply": "Reply 2",
        "outcome": "finished",
        "reason": None,
        "memory": "kept",
    }
    first, second = chat.script.turns
    assert (second["pid"], second["cwd"], second["prompt"]) == (first["pid"], str(workspace.repo.path), "Go on")


def test_what_is_said_and_asked_stays_out_of_the_log(service, workspace):
    chat = Chat(workspace, "turn == 2 and say('parsnip ' + wants('execute', 'turnip', rawInput={'command': 'swede'}))")
    chat.rests()
    chat.say("radish").answer("ONCE")
    assert chat.rests()["reply"] == "parsnip yes"
    log = service.cli("--json", "events", "--type", "conversation.*")
    assert "conversation.permission_asked" in log
    assert not [word for word in ("parsnip", "turnip", "swede", "radish") if word in log]


def test_a_message_in_the_middle_of_a_turn_is_refused_and_leaves_no_file(service, workspace, gate):
    chat = Chat(workspace, str(gate))
    with pytest.raises(Refusal, match="middle of a turn"):
        chat.say("Also")
    assert service.http.get(f"/conversations/{chat.id}/files/turn-002/prompt.md").status_code == 404


def test_a_request_that_is_sent_again_starts_one_conversation_and_one_turn(service, workspace):
    script = service.script("say('Hello')")
    arguments = f'workspace: "{workspace.name}", text: "{script}", idempotencyKey: "{script.name}"'
    query = f"mutation {{ startConversation({arguments}) {{ id turnCount }} }}"
    assert service.ask(query) == service.ask(query)


def test_an_interrupted_turn_ends_and_its_agent_goes_on(workspace, gate):
    chat = Chat(workspace, f"turn == 1 and {gate}")
    gate.reached()
    chat.send("interruptConversation")
    assert chat.rests()["outcome"] == "interrupted"
    assert chat.say("Again").rests()["memory"] == "kept"


def test_an_agent_that_ignores_an_interruption_is_stopped(workspace):
    chat = Chat(workspace, "time.sleep(100)")
    (turn,) = eventually(lambda: chat.script.turns)
    chat.send("interruptConversation")
    assert chat.rests()["outcome"] == "interrupted"
    assert not alive(turn["pid"])


def test_an_agent_that_dies_ends_the_turn_with_a_reason_and_the_next_is_told_the_history(workspace):
    chat = Chat(workspace, "say('Half a thought'); turn == 1 and os._exit(7)")
    assert "exited with code 7" in chat.rests()["reason"]
    assert chat.say("Again").rests()["memory"] == "retold"
    assert "Half a thought" in chat.script.prompts[1]


def test_an_agent_that_died_between_turns_is_replaced(workspace):
    chat = Chat(workspace, "say('Here')", "able")
    chat.rests()
    os.kill(pid := chat.script.turns[0]["pid"], signal.SIGKILL)
    eventually(lambda: not alive(pid))
    turn = chat.say("Still there?").rests()
    assert (turn["outcome"], turn["memory"]) == ("finished", "restored")


def test_silence_ends_a_turn_but_waiting_for_the_operator_does_not(workspace):
    workspace.set("guardrails.silenceMinutes", 0.02)
    patient = Chat(workspace, "say(wants('edit'))")
    patient.asks()
    assert "was silent" in Chat(workspace, "time.sleep(100)").rests()["reason"]
    patient.answer("ONCE")
    assert patient.rests()["outcome"] == "finished"


def test_an_idle_agent_is_stopped_and_its_session_is_restored_by_the_next_message(workspace):
    workspace.set("conversations.idleMinutes", 0.001)
    chat = Chat(workspace, "say('Here')", "able")
    chat.until(lambda chat: not chat["agentRunning"])
    assert not alive(chat.script.turns[0]["pid"])
    assert chat.say("Back").rests()["memory"] == "restored"
    assert chat.script.prompts[1] == "Back"


def test_ending_stops_the_agent_and_nothing_more_can_be_said(workspace, gate):
    chat = Chat(workspace, str(gate))
    (pid,) = gate.reached()
    chat.send("endConversation")
    assert chat.until(lambda chat: not chat["agentRunning"])["state"] == "ENDED"
    assert not alive(pid)
    with pytest.raises(Refusal, match="has ended"):
        chat.say("Hello?")


def test_tokens_are_counted_and_a_turn_that_reports_none_is_a_gap(workspace):
    chat = Chat(workspace, "turn == 1 and result.update(usage(input=100, output=20))")
    chat.rests()
    chat.say("More").rests()
    cost = chat.get()["cost"]
    assert cost["tokens"]["total"] == 120
    assert "scripted reported no usage" in cost["gaps"]
    query = "query($w: String) { stats(workspace: $w) { total { cost { tokens { total } } } } }"
    assert workspace.service.ask(query, w=workspace.name)["total"]["cost"]["tokens"]["total"] == 120


def test_a_task_made_of_a_conversation_is_told_it_and_is_merged(service, workspace):
    chat = Chat(workspace, "say('Add a changelog') if turn == 1 else commit('CHANGES', 'new')", "able")
    chat.rests()
    task = Task(service, chat.send("conversationToTask")["id"])
    assert task.ends()["harness"] == "able"
    assert "Add a changelog" in chat.script.prompts[1]
    assert chat.get()["tasks"] == [task.id]


def test_after_any_restart_conversations_go_on_and_the_audit_covers_their_files(own_service, repo):
    workspace = own_service.workspace(repo)
    source = "say(f'Reply {turn}'); turn % 2 and wants('execute')"
    chats = {"restored": Chat(workspace, source, "able"), "retold": Chat(workspace, source)}
    for how in ("kill", "terminate"):
        for chat in chats.values():
            if how == "terminate":
                chat.say("Once more")
            chat.asks()
        own_service.restart(how)
        for memory, chat in chats.items():
            assert "restarted" in chat.rests()["reason"]
            assert not alive(chat.script.turns[-1]["pid"])
            assert chat.say("Go on").rests()["memory"] == memory
    assert "Reply 3" in chats["retold"].script.prompts[-1]

    own_service.cli("audit", "verify")
    folder = own_service.data_dir / "archive" / workspace.name / "conversation-1"
    (folder / "turn-001/prompt.md").write_text("Something else")
    (folder / "turn-002/transcript.jsonl").unlink()
    found = own_service.cli("audit", "verify", code=1)
    assert "turn-001/prompt.md of Conversation 1 was altered" in found
    assert "turn-002/transcript.jsonl of Conversation 1 is missing" in found
