import json
import shutil
import subprocess

import msgspec
import pytest

from domain.agent.dialects import DIALECTS
from domain.agent.messages import Call
from domain.setup.harness import BUILT_IN
from tests.support.scripted_model import Status, use
from tests.support.service import HARMONIC
from tests.support.waiting import eventually


def task_for(stage, workspace):
    """The built-in profile, with a home for this test alone."""

    profile = msgspec.to_builtins(BUILT_IN["harmonic"]) | {"env": {"HARNESS_HOME": str(stage.home)}}
    stage.profile(apiKeyEnv=None)
    name = f"own-{workspace.name}"[:60].replace(" ", "-")
    workspace.service.add_harness(name, profile.pop("command"), **profile | {"needsSignIn": False})
    return workspace.task(prompt="Write the answer.", harness=name)


@pytest.mark.parametrize(
    ("kind", "dialect"),
    [*(("openai", name) for name in (*DIALECTS, "native")), ("anthropic", "native"), ("anthropic", "call")],
)
def test_it_takes_a_task_to_a_merge(stage, model, workspace, repo, kind, dialect):
    def call(tool, **arguments):
        return use(tool, **arguments) if dialect == "native" else DIALECTS[dialect].write(Call(tool, arguments))

    stage.set(toolCalling="dynamic")
    stage.profile(type=kind, dialect=None, label="Tiny One")
    model.steps = [
        call("echo", text="hello"),
        call("write", path="answer.txt", content='"41"\né\n'),
        call("edit", path="answer.txt", old="41", new="42"),
        call("run", command="git add -A && git commit -qm Answer"),
        call("harmonic_finish_task", summary="It is 42."),
        "I answered.",
    ]
    workspace.check("grep 42 answer.txt")
    task = task_for(stage, workspace)
    task.ends()
    assert (repo.read("answer.txt"), stage.stored("data/dialect.json")) == ('"42"\né\n', {"tiny": dialect})
    assert "Recorded." in model.heard()
    (attempt,) = task.get("attempts { cost { gaps tokens { input output cacheRead } } }")["attempts"]
    assert attempt["cost"]["gaps"] == ["Tiny One has no price"]
    assert list(map(int, attempt["cost"]["tokens"].values())) == [600, 60, 180]


def test_a_refused_key_goes_to_the_operator(stage, model, workspace):
    model.steps = [Status(401, {"message": "No such key"})]
    assert "No such key" in task_for(stage, workspace).waits_for("HTTP 401")["waitingOn"]


def test_it_is_chosen_only_once_it_has_a_model_and_goes_on_in_its_session(stage, model, new_service, repo, tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in filter(shutil.which, ("git", "sh", "grep", "unshare", "setpriv")):
        (programs / name).symlink_to(shutil.which(name))
    service = new_service(env=stage.env | {"PATH": str(programs)}).start()
    assert "none is installed" in service.cli("doctor", code=1)
    model.steps = ["OK"]
    assert service.json("agent", "--check")["model"] == "tiny"

    for answer in (41, 42):
        model.steps += [use("run", command=f"echo {answer} > a && git add a && git commit -qm {answer}"), "Done."]
    workspace = service.workspace(repo)
    workspace.check("grep 42 a")
    task = workspace.task(prompt="Write the answer.")
    task.ends()
    assert (task.outcomes, "echo 41" in model.heard()) == (["failed", "passed"], True)


def test_triage_wakes_once_for_each_escalation_and_draft_and_acts_only_with_a_key(stage, model, own_service, repo):
    workspace = own_service.workspace(repo)
    workspace.set("attempts.max", 1)
    workspace.check("false")
    stuck = workspace.task("write('a', 'a'); commit()")
    stuck.ends("ESCALATED")
    stage.set(autoSeconds=0.1, autoBrowseMinutes=0.001)

    def watching(notes, **env):
        with subprocess.Popen([*HARMONIC, "agent", "--auto"], env=own_service.env | stage.env | env) as process:
            try:
                seen = stage.home / "data/triage.json"
                eventually(lambda: seen.exists() and len(json.loads(seen.read_text())) == notes, "the triage")
            finally:
                process.terminate()
        return {tool["function"]["name"] for tool in model.requests[-1]["tools"]}

    model.steps = ["The check can never pass."]
    assert watching(1) == {"harmonic_get_task", "harmonic_list_tasks", "harmonic_list_workspaces"}

    draft = workspace.task(prompt="Do it again", draft=True)
    model.steps = [use("harmonic_get_task", id=stuck.id), use("harmonic_cancel_task", id=draft.id), "A duplicate."]
    assert "run" not in watching(2, HARMONIC_TOKEN=own_service.json("key", "add", "triage")["secret"])
    assert (draft["state"], len(model.requests)) == ("CANCELLED", 4)
    assert "The check can never pass." in model.heard(), "its note on the other Task"
