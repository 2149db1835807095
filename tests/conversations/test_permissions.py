import pytest

from adapters.acp.tool_use import ToolUse
from tests.support.chat import Chat
from tests.support.repo import Repo
from tests.support.service import Refusal


def test_denying_and_allowing_once_each_cover_one_request(workspace):
    chat = Chat(workspace, "say(' '.join(wants('execute') for _ in range(3)))")
    for decision in ("ONCE", "DENY", "ONCE"):
        chat.answer(decision)
    assert chat.rests()["reply"] == "yes no yes"


def test_allowing_for_the_conversation_covers_that_kind_there_alone(workspace):
    chat = Chat(workspace, "say(wants('edit') + wants('edit') + wants('execute'))")
    chat.answer("CONVERSATION")
    assert chat.asks()["kind"] == "execute"
    chat.answer("DENY")
    assert chat.rests()["reply"] == "yesyesno"
    assert Chat(workspace, "wants('edit')").asks()


def test_a_rule_covers_its_workspace_until_it_is_revoked(service, workspace, tmp_path):
    Chat(workspace, "wants('fetch')").answer("RULE")
    chat = Chat(workspace, "say(wants('fetch'))")
    assert chat.rests()["reply"] == "yes"
    assert Chat(service.workspace(Repo.create(tmp_path / "other")), "wants('fetch')").asks()
    assert service.json("chat", "rules", "-w", workspace.name) == [{"workspace": workspace.name, "kind": "fetch"}]
    assert service.json("chat", "revoke", "fetch", "-w", workspace.name) == []
    assert chat.say("Again").asks()


def test_only_four_kinds_can_be_rules(workspace):
    chat = Chat(workspace, "wants('delete')")
    with pytest.raises(Refusal, match="not delete"):
        chat.answer("RULE")
    assert not chat.asks()["canBeRule"]


def test_an_answer_never_reaches_a_later_request(workspace):
    chat = Chat(workspace, "wants('read'); wants('execute')")
    first = chat.asks()
    chat.answer("ONCE")
    chat.asks()
    with pytest.raises(Refusal, match="does not wait"):
        chat.send("answerConversation", f'decision: ONCE requestId: "{first["id"]}"')


def test_interrupting_withdraws_the_request(workspace):
    chat = Chat(workspace, "say(str(wants('execute')))")
    chat.asks()
    chat.send("interruptConversation")
    assert chat.rests()["reply"] == "None"
    assert chat.get()["request"] is None


def test_a_request_that_only_names_its_call_shows_what_was_announced(workspace):
    source = """
        update("tool_call", toolCallId="call", kind="execute", title="Clean up")
        update("tool_call_update", toolCallId="call", rawInput={"command": "rm -r build"})
        wants(None, None)
    """
    request = Chat(workspace, source).asks()
    assert (request["kind"], request["title"], request["details"]) == ("execute", "Clean up", "command: rm -r build")


@pytest.mark.parametrize(
    ("call", "details"),
    [
        (
            {"kind": "edit", "content": [{"type": "diff", "path": "a.py", "oldText": "x\n", "newText": "y\n"}]},
            "a.py\n@@ -1 +1 @@\n-x\n+y",
        ),
        ({"rawInput": {"command": ["ls", "é"]}}, 'command: ["ls", "é"]'),
        ({"content": [{"type": "content", "content": {"text": "Why"}}], "locations": [{"path": "b"}]}, "Why\nb"),
        ({"content": 3, "locations": [None]}, ""),
    ],
)
def test_details_are_the_change_or_the_arguments(call, details):
    assert ToolUse(call).details() == details
