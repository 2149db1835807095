"""Agents that leave processes behind, never finish, or say far too much."""

import hashlib
import socket
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest

from domain.archive import PREVIEW_CHARACTERS
from tests.support.repo import Repo
from tests.support.waiting import PATIENCE, alive, eventually

SPAWN = """
quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
stubborn = subprocess.Popen(['sh', '-c', 'trap "" TERM; echo $$; exec sleep 600'], **quiet)
detached = subprocess.Popen(['sh', '-c', 'trap "" TERM; sleep 600 & echo $!'], start_new_session=True, **quiet)
pids = [os.getpid(), int(stubborn.stdout.readline()), int(detached.stdout.readline())]
if turn == 1:
    write({file!r}, ' '.join(map(str, pids)))
"""


@pytest.fixture
def bystander():
    process = subprocess.Popen(["sleep", "600"])
    yield process
    process.kill()
    process.wait()


def spawning_task(workspace, gate, tmp_path):
    file = tmp_path / "pids"
    task = workspace.task(f"{SPAWN.format(file=str(file))}\n{gate}\ncommit('x', 'x')")
    gate.reached()
    return task, [int(pid) for pid in file.read_text().split()]


def gone(pids):
    return eventually(lambda: not any(map(alive, pids)), "the agent and its children to end")


@pytest.mark.parametrize("ending", ["success", "cancel", "timeout"])
def test_an_agents_children_end_with_it(workspace, gate, tmp_path, bystander, ending):
    task, pids = spawning_task(workspace, gate, tmp_path)
    assert all(map(alive, pids))
    if ending == "success":
        gate.open()
    elif ending == "cancel":
        task.send("cancelTask")
    else:
        workspace.set("guardrails.workMinutes", 0.001)
    task.ends({"success": "DONE", "cancel": "CANCELLED", "timeout": "ESCALATED"}[ending])
    assert gone(pids)
    assert bystander.poll() is None


def test_they_end_when_the_service_is_killed_and_another_services_live_on(
    own_service, workspace, gate, tmp_path, bystander
):
    neighbour, theirs = spawning_task(workspace, gate, tmp_path / "theirs")
    own_gate = own_service.gate()
    task, pids = spawning_task(own_service.workspace(Repo.create(tmp_path / "own")), own_gate, tmp_path)
    own_service.stop("kill")
    assert gone(pids)
    own_service.start()
    assert all(map(alive, [*theirs, bystander.pid]))
    own_gate.open()
    gate.open()
    task.ends()
    neighbour.ends()


@pytest.mark.parametrize(
    ("script", "reason", "setting"),
    [
        ("fail(-32603, 'The model exploded')", "The model exploded", None),
        ("say('Starting'); os._exit(7)", "exited with code 7", None),
        ("commit('x', 'x'); say('Error: no CA bundle')", "no CA bundle", None),
        ("while True: os.write(1, b'x' * 2**20)", "a line of over 256 MB", None),
        ("time.sleep(600)", "silent", "guardrails.silenceMinutes"),
        ("while True: say('.'); time.sleep(0.05)", "minutes", "guardrails.workMinutes"),
    ],
    ids=[
        "fails every prompt",
        "exits mid-turn",
        "fatal error as text",
        "an endless line",
        "goes silent",
        "talks for ever",
    ],
)
def test_a_broken_agent_ends_in_an_escalation_that_says_why(workspace, repo, script, reason, setting):
    workspace.set("attempts.max", 2)
    if setting:
        workspace.set(setting, 0.03)
    before, task = repo.head, workspace.task(script)
    assert reason in task.ends("ESCALATED")["waitingOn"]
    assert repo.head == before
    assert gone([turn["pid"] for turn in task.script.turns])


def test_half_an_emoji_does_not_keep_a_request_from_its_answer(workspace):
    task = workspace.task(r"""
        options = [{'optionId': 'yes', 'kind': 'allow_once'}]
        ask('session/request_permission', toolCall={'toolCallId': '1', 'title': 'Cut \ud83d'}, options=options)
        commit('x', 'x')
    """)
    task.ends()
    assert b'"text":"Cut ?"' in task.file("transcript.jsonl")


def test_a_70_mb_line_and_as_much_binary_output_are_kept_whole_and_previewed_in_part(service, workspace):
    size = 70_000_000
    workspace.check(rf"printf 'a\0\377\376'; head -c {size} /dev/zero; printf '\377end'")
    task = workspace.task(f"say('x' * {size}); commit('x', 'x')")
    files = {file["name"].rpartition("/")[2]: file for file in task.ends()["files"]}

    assert files["output.log"]["sha256"] == hashlib.sha256(b"a\0\377\376" + bytes(size) + b"\377end").hexdigest()
    assert b'"' + b"x" * size + b'"' in task.file("transcript.jsonl")
    previews = "attempts { checks { output { preview { text truncated } } } }"
    preview = task.get(previews)["attempts"][0]["checks"][0]["output"]["preview"]
    assert (preview["truncated"], len(preview["text"]), preview["text"][-3:]) == (True, PREVIEW_CHARACTERS, "end")
    updates = service.http.get(f"/tasks/{task.id}/updates/{files['transcript.jsonl']['name']}")
    assert PREVIEW_CHARACTERS < len(updates.content) < 2 * PREVIEW_CHARACTERS


def test_memory_levels_off_while_twenty_agents_stream_and_a_subscriber_has_stopped_reading(own_service, repo):
    service, tasks, updates = own_service, 20, 25_000
    for limit in ("limits.machine", "limits.workspace"):
        service.set(limit, tasks)
    workspace, warm, told = service.workspace(repo), service.gate(), service.gate()
    script = f"""
        text = {{'type': 'text', 'text': 'word ' * 40}}
        params = {{'sessionId': session['id'], 'update': {{'sessionUpdate': 'agent_message_chunk', 'content': text}}}}
        lines = (json.dumps({{'jsonrpc': '2.0', 'method': 'session/update', 'params': params}}) + '\\n') * 1000
        for thousand in range({updates // 1000}):
            if thousand == 5:
                {warm}
            print(lines, end='', flush=True)
        {told}
    """
    first, *_ = [workspace.task(script) for _ in range(tasks)]
    warm.reached(by=tasks)
    transcript = first.get("attempts { turns { transcript { name } } }")["attempts"][0]["turns"][0]["transcript"]
    path, address = f"/tasks/{first.id}/updates/{transcript['name']}", urlsplit(service.url)
    process = psutil.Process(service.process.pid)

    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.settimeout(PATIENCE)
        stalled.connect((address.hostname, address.port))
        headers = f"Host: {address.netloc}\r\nAuthorization: Bearer {service.token}"
        stalled.sendall(f"GET {path}?follow=1 HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert b" 200 " in stalled.recv(100)
        memory = [process.memory_info().rss]
        warm.open()

        def all_told():
            assert first["state"] == "WORKING"
            memory.append(process.memory_info().rss)
            return len(told.pids) == tasks

        eventually(all_told, "every update to be taken")
        eventually(lambda: service.http.get(path).content.count(b'"kind":"message"') == updates, "the last update")
        memory.append(process.memory_info().rss)

    stored = sum(file.stat().st_size for file in (service.data_dir / "archive").rglob("transcript.jsonl"))
    assert stored > 180e6
    assert max(memory) - memory[0] < 40e6
