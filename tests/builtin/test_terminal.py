import json
import os
import pty
import select
import signal
import subprocess

from tests.support.scripted_model import use
from tests.support.service import HARMONIC
from tests.support.waiting import PATIENCE


def test_one_prompt_changes_nothing_without_yes_and_can_be_resumed(stage, model):
    def run(*words, stdin=""):
        options = {"cwd": stage.cwd, "env": os.environ | stage.env, "capture_output": True, "text": True}
        return subprocess.run([*HARMONIC, "agent", *words], input=stdin, check=True, **options).stdout

    model.steps = [
        use("write", path="a", content="a"),
        "\x1b[2JI may not.",
        use("write", path="b", content="b"),
        "Done.",
    ]
    assert run("-p", "Write a") == "I may not.\n"
    assert json.loads(run("--yes", "--resume", "--json", stdin="Now b"))["answer"] == "Done."
    assert ([path.name for path in stage.cwd.iterdir()], "Write a" in model.heard()) == (["b"], True)


def test_a_person_picks_a_model_allows_steers_and_stops(stage, model):
    model.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "large"}]}
    model.steps = ['CALL run command="sleep 60"', "Hello again."]
    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen([*HARMONIC, "agent"], cwd=stage.cwd, env=os.environ | stage.env, **streams)

    def after(text, typed=None):
        screen = b""
        while text.encode() not in screen:
            assert select.select([ours], [], [], PATIENCE)[0], screen
            screen += os.read(ours, 1)
        if typed:
            os.write(ours, f"{typed}\n".encode())

    try:
        after("> ", "/modle")
        after("Did you mean '/model'?")
        after("> ", "/model local")
        after("> ", "Wait a minute")
        after("Which one? ", "2")
        after("Allow?", "y\nBe quick")
        after("It will read that")
        process.send_signal(signal.SIGINT)
        after("Stopped.")
        after("> ", "Say hello")
        after("Hello again.")
        after("> ", "/exit")
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert stage.stored("settings.local.json") == {"model": "local", "chosenModels": {"local": "large"}}
    assert "Be quick" in model.heard()
