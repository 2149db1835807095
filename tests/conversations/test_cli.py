import os
import signal
import subprocess

from tests.support.chat import script
from tests.support.service import HARMONIC
from tests.support.waiting import PATIENCE, eventually


def test_a_script_can_hold_a_conversation(service, workspace):
    agent = script(
        service, "say('Before. '); say('Got ' + wants('execute', 'Test', rawInput={'command': 'make\\x1b[2K'}))"
    )
    chat = str(service.json("chat", "start", "-w", workspace.name)["id"])
    asked = service.cli("chat", "say", chat, "-", stdin=str(agent), code=3)
    assert "Before." in asked
    assert "asks to execute: Test\n  command: make\\x1b[2K" in asked
    assert service.cli("chat", "answer", chat, "once") == "Got yes\n"
    assert "does not wait" in service.cli("chat", "answer", chat, "once", code=1)
    assert service.json("chat", "say", chat, "Again", code=3)["request"]["kind"] == "execute"
    assert service.json("chat", "interrupt", chat)["turns"][0]["outcome"] == "interrupted"
    assert "Before. Got yes\n\n> Again" in service.cli("chat", "show", chat)
    assert service.json("chat", "to-task", chat, "Do it", "--draft")["state"] == "DRAFT"
    assert service.json("chat", "end", chat)["state"] == "ENDED"
    assert service.cli("chat", "list", "-w", workspace.name).splitlines()[1].split()[:2] == [chat, "ended"]


def test_a_person_answers_requests_and_interrupts_at_the_terminal(service, workspace, gate, tmp_path):
    agent = script(service, f"say('Got ' + wants('edit')) if turn == 1 else {gate}")
    (terminal, theirs), screen = os.openpty(), tmp_path / "screen"
    with screen.open("w") as out:
        chat = subprocess.Popen([*HARMONIC, "chat", "-w", workspace.name], env=service.env, stdin=theirs, stdout=out)

    def after(shown, typed):
        eventually(lambda: shown in screen.read_text(), screen.read_text)
        os.write(terminal, f"{typed}\n".encode())

    try:
        after("Ctrl-C", f"{agent}\nn")  # Typed before the request was shown, so it is no denial.
        after("asks to edit", "what")
        after("Type one of", "c")
        after("Got yes", "Wait there")
        gate.reached()
        chat.send_signal(signal.SIGINT)
        after("You interrupted", "/end")
        assert chat.wait(PATIENCE) == 0
    finally:
        chat.kill()
        os.close(terminal)
        os.close(theirs)
    assert "has ended" in screen.read_text()
