import msgspec

from domain.setup.harness import BUILT_IN
from tests.support.chat import Chat
from tests.support.scripted_model import use


def test_it_asks_before_it_acts_and_remembers_after_being_stopped(stage, model, service, workspace, repo):
    profile = msgspec.to_builtins(BUILT_IN["harmonic"]) | {"env": {"HARNESS_HOME": str(stage.home)}}
    stage.profile(apiKeyEnv=None)
    service.add_harness("own-chat", profile.pop("command"), **profile | {"needsSignIn": False})
    workspace.set("conversations.idleMinutes", 0.001)
    model.steps = [
        use("write", path="answer.txt", content="42\n"),
        use("run", command="rm answer.txt"),
        "Done.",
        "Yes.",
    ]

    chat = Chat(workspace, "", "own-chat")
    assert "42" in chat.asks()["details"]
    chat.answer("ONCE")
    assert "rm answer.txt" in chat.asks()["details"]
    chat.answer("DENY")
    assert (chat.rests()["reply"], repo.read("answer.txt")) == ("Done.", "42\n")
    chat.until(lambda chat: not chat["agentRunning"])
    turn = chat.say("Do you remember?").rests()
    assert (turn["reply"], turn["memory"]) == ("Yes.", "restored")
