import pytest

from tests.support.waiting import eventually
from tests.teams.conftest import Provider

PANEL = """
[input]
diff = { required = true }
[state]
verdict = "text"
""" + "".join(
    f'[agents.{model}]\ninstructions = "${{input.diff}}"\nwrites = ["verdict"]\n'
    f'landing = "vote"\nmodel = "mock/{model}"\n'
    for model in ("small", "large", "wise")
)


def test_three_models_vote_on_a_diff_as_a_critic(service, provider, deploy, workspace, repo):
    provider.reply = lambda prompt, model: "Pass." if model == "small" or "+better" in prompt else "fail"
    service.cli("critic", "add", "panel", "--team", deploy(PANEL), "--workspace", workspace.name)
    task = workspace.task("commit('x', 'poor' if turn == 1 else 'better')")
    task.ends()
    assert (task.outcomes, repo.read("x")) == (["failed", "passed"], "better")
    assert "2 fail" in task.script.prompts[1]
    assert task.get("cost { tokens { total } }")["cost"]["tokens"]["total"] == 6 * 15


@pytest.mark.parametrize("words", ["It is fine, I think", 400])
def test_a_team_that_gives_no_verdict_never_passes(service, provider, deploy, workspace, repo, words):
    provider.reply = lambda prompt, model: words
    service.cli("critic", "add", "panel", "--team", deploy(PANEL), "--workspace", workspace.name)
    assert "gave no verdict" in workspace.task("commit('x', 'x')").ends("ESCALATED")["waitingOn"]


def test_a_waiting_gate_reaches_a_plain_text_relay_and_the_inbox_and_the_run_audits(new_service, deploy):
    heard = []

    class Relay(Provider):
        def finish_request(self, request, address):
            heard.append(b"")
            while b"/teams/runs/1" not in heard[-1]:
                heard[-1] += request.recv(65536)
            request.sendall(b"HTTP/1.0 200 OK\r\n\r\n")

    with Relay() as relay:
        relay.timeout = 30
        service = new_service("--notify", f"http://127.0.0.1:{relay.server_port}/topic").start()
        source = '[memory]\nnotes = "extend"\n[agents.gate]\nask = "Ship it, @all?"\nwrites = ["notes"]\n'
        service.cli("team", "run", deploy(source, on=service))
        relay.handle_request()
        eventually(lambda: heard and b"/teams/runs/1" in heard[0])
    assert b"text/plain" in heard[0] and "Team run 1 waits for you" in (text := heard[0].decode())
    assert "Ship it" in text and "@all" not in text
    assert "harmonic team approve 1" in service.cli("inbox")
    service.cli("team", "approve", 1, "--note", "Yes")
    assert "Nothing needs you" in service.cli("inbox")
    assert service.json("audit", "verify")["intact"]
