import os
import signal
import subprocess

from tests.support.chat import script
from tests.support.service import HARMONIC
from tests.support.waiting import PATIENCE


def test_a_script_can_hold_a_conversation(service, workspace):
    agent = script(service, "say('Before. '); say('Got ' + wants('execute', 'Test', rawInput={'command': 'make\\x1b[2K'}))")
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


def test_a_person_answers_requests_and_interrupts_at_the_terminal(service, workspace, gate):
    agent = script(service, f"say('Got ' + wants('edit')) if turn == 1 else {gate}")
    terminal, theirs = os.openpty()
    command = [*HARMONIC, "chat", "-w", workspace.name]
    with subprocess.Popen(command, env=service.env, stdin=theirs, stdout=subprocess.PIPE, text=True) as chat:
        try:
            os.write(terminal, f"{agent}\nwhat\nc\nWait there\n/end\n".encode())
            gate.reached()
            chat.send_signal(signal.SIGINT)
            printed = chat.communicate(timeout=PATIENCE)[0]
        finally:
            chat.kill()
            os.close(terminal)
            os.close(theirs)
    for expected in ("asks to edit", "Type one of", "Got yes", "You interrupted", "has ended"):
        assert expected in printed
