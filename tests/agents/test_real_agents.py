"""The real agents, under their built-in profiles, against a scripted model."""

import json

import pytest

from domain.usage import Tokens
from tests.support.model_server import ModelServer, Refuse, Say, Shell, Use
from tests.support.real_agents import CHOICES, MODELS, TOOLS, point_at
from tests.support.service import Task

NAMES = [
    "claude",
    "codex",
    "opencode",
    *(name for name in ("gemini", "copilot") if (TOOLS / name / "installed").exists()),
]
COST = "cost { tokens { input output cacheRead cacheWrite } }"


def attempt(answer):
    return [
        Use("create_task", {"prompt": f"Look into {answer}"}),
        Shell(f"echo {answer} > answer.txt && git add answer.txt && git commit -qm 'Answer {answer}'"),
        Say(f"I answered {answer}."),
    ]


def stage(name, new_service, repo, steps):
    model = ModelServer(MODELS[name])
    model.steps = steps
    service = new_service(env=point_at(name, model.url)).start()
    service.set("defaults.harness", name)
    return model, service, service.workspace(repo)


@pytest.mark.parametrize("name", NAMES)
def test_a_real_agent_fails_once_goes_on_in_its_session_and_merges(name, new_service, repo):
    model, service, workspace = stage(name, new_service, repo, attempt(41) + attempt(42))
    workspace.check("grep 42 answer.txt || { echo That is one short.; exit 1; }")

    task = workspace.task(prompt="Write the answer to answer.txt.", model=CHOICES.get(name))
    task.ends()

    assert (repo.read("answer.txt"), task.outcomes, len(model.requests)) == ("42\n", ["failed", "passed"], 6)
    drafts = [Task(service, task.id + number).get("title state") for number in (1, 2)]
    assert drafts == [{"title": f"Look into {answer}", "state": "DRAFT"} for answer in (41, 42)]

    assert "echo 41" in model.requests[3], "the second Attempt has the first one's history"
    assert "That is one short." in model.requests[3]
    assert b"echo 41" not in task.file("transcript.jsonl"), "which its transcript does not tell again"

    counted = [Tokens(*map(int, a["cost"]["tokens"].values())) for a in task.get(f"attempts {{ {COST} }}")["attempts"]]
    assert counted == [sum(model.billed[:3], Tokens()), sum(model.billed[3:], Tokens())]

    (log,) = service.ask(f"{{ harnessLogs(task: {task.id}) {{ url archivedAs fromArchive }} }}")
    assert not log["fromArchive"]
    for content in (service.http.get(log["url"]).content, task.file(log["archivedAs"])):
        assert b"I answered 42." in content
        assert all(map(json.loads, content.splitlines()))


@pytest.mark.parametrize("name", ["codex"])
def test_half_done_work_does_not_merge_when_codex_calls_a_failed_turn_finished(name, new_service, repo):
    _, _, workspace = stage(name, new_service, repo, [attempt(41)[1], Refuse("The request is malformed")])
    workspace.set("attempts.max", 1)
    assert "The request is malformed" in workspace.task(prompt="Write the answer.").ends("ESCALATED")["waitingOn"]
    assert not repo.has("answer.txt")
