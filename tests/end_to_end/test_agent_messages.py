import json

import pytest

from tests.support.repo import Repo
from tests.support.service import Task

LETTERS = "agentMessages { id thread replyTo sender recipient text receipt refusal }"


@pytest.fixture(autouse=True)
def messages_on(workspace):
    workspace.set("agentMessages.enabled", True)


def letters(task):
    return task.get(LETTERS)["agentMessages"]


def test_two_agents_exchange_messages_mid_turn_in_one_thread(workspace, repo, gate):
    listener = workspace.task(
        f"""
        {gate}
        commit('heard', steers.get())
        (letter,) = tool('read_messages')
        tool('send_message', to=letter['from'], text='Thanks, I will use it', replyTo=letter['id'])
        """,
        harness="able",
    )
    gate.reached()
    gate.open()
    speaker = workspace.task(
        """
        (peer,) = tool('list_peers')
        sent = tool('send_message', to=peer['id'], text='I renamed ```rows``` to {records}')
        commit('answer', steers.get())
        """,
        harness="able",
    )
    listener.ends()
    speaker.ends()
    assert "````\nI renamed ```rows``` to {records}\n````" in repo.read("heard")
    assert "not from the operator" in repo.read("heard") and "Thanks, I will use it" in repo.read("answer")
    first, reply = letters(speaker)
    assert letters(listener) == [first, reply]
    assert (reply["replyTo"], reply["thread"]) == (first["id"], first["id"])
    assert (first["receipt"], reply["receipt"]) == ("delivered", "delivered")
    assert speaker.told(f"to #{listener.id}") and listener.told(f"from #{speaker.id}")
    assert "Thanks, I will use it" in workspace.service.cli("task", "messages", speaker.id)
    assert "send_message" in speaker.script.prompts[0]


def test_a_message_to_a_task_that_is_not_working_is_held_for_its_next_attempt(workspace, repo):
    later = workspace.task("commit('heard', prompt)", draft=True)
    sender = workspace.task(f"commit('x', json.dumps(tool('send_message', to={later.id}, text='Mind the gap')))")
    sender.ends()
    assert json.loads(repo.read("x"))["receipts"] == [{"to": later.id, "receipt": "held", "reason": None}]
    later.send("queueTask")
    later.ends()
    assert "Mind the gap" in repo.read("heard") and letters(sender)[0]["receipt"] == "delivered"


def test_messages_to_itself_a_finished_task_another_workspace_or_past_the_cap_are_refused(workspace, service, tmp_path):
    workspace.set("agentMessages.sendCap", 1)
    stranger = service.workspace(Repo.create(tmp_path / "other")).task(draft=True)
    finished, peer = workspace.task(draft=True), workspace.task(draft=True)
    finished.send("cancelTask")
    others = [finished.id, stranger.id, peer.id, peer.id]
    sender = workspace.task(f"[tool('send_message', to=to, text='Hi') for to in [tool('get_task')['id'], *{others}]]")
    sender.ends("ESCALATED")
    assert [letter["refusal"] for letter in letters(sender)] == [
        "That is your own Task.",
        "That Task is finished.",
        "There is no such Task in this Workspace.",
        None,
        "This Attempt has sent its 1 messages.",
    ]
    assert (letters(stranger), letters(finished), len(letters(peer))) == ([], [], 1)


def test_a_message_to_an_epic_reaches_its_other_open_members_and_counts_once(workspace, service):
    workspace.set("agentMessages.sendCap", 1)
    epic = Task(service, service.json("epic", "add", "All", "--workspace", workspace.name)["id"])
    one, two, gone = (workspace.task(epic=epic.id, draft=True) for _ in range(3))
    gone.send("cancelTask")
    sender = workspace.task(f"tool('send_message', to={epic.id}, text='Hello all'); commit('x', 'x')", epic=epic.id)
    sender.ends()
    assert [(letter["recipient"], letter["receipt"]) for letter in letters(sender)] == [
        (one.id, "held"),
        (two.id, "held"),
    ]


def test_with_the_switch_off_agents_have_no_such_tools(workspace, repo):
    workspace.set("agentMessages.enabled", False)
    task = workspace.task("commit('x', tool('list_peers')['refused'])")
    task.ends()
    assert "There is no tool 'list_peers'" in repo.read("x") and task.script.prompts == [str(task.script)]


def test_where_the_harness_cannot_be_steered_a_message_is_its_next_turn(workspace, repo, gate):
    listener = workspace.task(f"{gate}; commit(f'turn{{turn}}', prompt)")
    gate.reached()
    workspace.task(f"commit('x', json.dumps(tool('send_message', to={listener.id}, text='Mind the gap')))").ends()
    assert json.loads(repo.read("x"))["receipts"][0]["receipt"] == "queued"
    gate.open()
    listener.ends()
    assert "Mind the gap" in repo.read("turn2")
