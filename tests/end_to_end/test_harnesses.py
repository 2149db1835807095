"""Profiles, what an agent is given, its own log, and the doctor."""

import json
import shutil

import pytest

from adapters.children import agent_environment
from domain.setup.harness import BUILT_IN, Harness
from tests.support.service import AGENT
from tests.support.waiting import eventually


@pytest.fixture
def programs(tmp_path):
    """A PATH with no agent on it but those that a test puts there."""
    folder = tmp_path / "programs"
    folder.mkdir()
    for name in ("git", "unshare", "setpriv", "sh"):
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    return folder


def put_program(folder, name, script):
    (folder / name).unlink(missing_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def test_an_agent_gets_its_own_credentials_and_what_builds_need_and_no_more(monkeypatch):
    credentials = {"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "COPILOT_GITHUB_TOKEN"}
    others = {"HARMONIC_TOKEN", "HARMONIC_DATABASE_URL", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"}
    for_builds = {"HTTPS_PROXY", "no_proxy", "SSL_CERT_FILE", "SSH_AUTH_SOCK", "CARGO_HOME", "PATH"}
    for name in credentials | others | for_builds:
        monkeypatch.setenv(name, "set")
    given = {name: set(agent_environment(harness)) for name, harness in BUILT_IN.items()}
    assert {name: variables & (credentials | others) for name, variables in given.items()} == {
        "claude": {"ANTHROPIC_API_KEY"},
        "codex": {"OPENAI_API_KEY"},
        "opencode": {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"},
        "gemini": {"GEMINI_API_KEY"},
        "copilot": {"COPILOT_GITHUB_TOKEN"},
        "harmonic": {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"},
    }
    assert all(for_builds <= variables for variables in given.values())
    assert not [name for name in agent_environment(Harness(("any",), pass_env=("*",))) if name.startswith("HARMONIC_")]


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "GH_TOKEN", "PGPASSWORD", "client_secret", "DEPLOY_KEY", "MY_PAT"])
def test_a_credential_cannot_be_written_into_a_profile(name):
    with pytest.raises(ValueError, match=f"--pass-env {name}"):
        Harness(("any",), env={name: "hunter2"})


def test_a_name_that_only_resembles_a_credential_can():
    env = dict.fromkeys(("MAX_OUTPUT_TOKENS", "PATH", "API_KEY_FILE", "KEYBOARD", "TOKENIZERS_PARALLELISM"), "x")
    assert Harness(("any",), env=env).env == env


def test_a_profile_is_added_changed_and_shown_field_by_field(service):
    options = "--model a --model b --default-model a --unattended mode=all --input-excludes-cached --env A=1"
    service.cli("harness", "add", "edited", *options.split(), "--", "/no/such/agent", "--acp")
    options = "--unset default-model --model c --warm-seconds 9 --env B=2 --usage-covers process --log ~/{session}"
    service.cli("harness", "edit", "edited", *options.split())
    assert service.json("harness", "show", "edited")["profile"] == {
        "command": ["/no/such/agent", "--acp"],
        "env": {"A": "1", "B": "2"},
        "models": ["a", "b", "c"],
        "warmSeconds": 9,
        "unattended": {"mode": "all"},
        "usageCovers": "process",
        "inputIncludesCached": False,
        "logs": ["~/{session}"],
    }
    shown = dict(line.partition(" ")[::2] for line in service.cli("harness", "show", "edited").splitlines())
    assert (shown["models"].strip(), shown["input-includes-cached"].strip()) == ("a b c", "no")
    helped = service.cli("harness", "edit", "--help", env={"COLUMNS": "250"})
    assert [field for field in shown if f"--{field}" not in helped] == ["installed", "command"]

    assert "Did you mean 'models'" in service.cli("harness", "edit", "edited", "--unset", "model", code=1)
    refusal = service.cli("harness", "edit", "edited", "--env", "MY_TOKEN=hunter2", code=1)
    assert "--pass-env MY_TOKEN" in refusal
    assert "hunter2" not in refusal
    service.cli("harness", "remove", "edited")


def test_a_harness_log_is_shown_from_disk_and_then_from_the_archive(service, workspace, tmp_path):
    service.add_harness("logging", [*AGENT, str(service.scripts)], logs=[f"{tmp_path}/{{session}}.log"])
    (tmp_path / "another-session.log").write_text("not ours")
    task = workspace.task(f"write(f'{tmp_path}/{{session[\"id\"]}}.log', 'first'); commit('x', 'x')", harness="logging")
    task.ends()
    session = task.script.turns[0]["id"]
    name, own = f"{session}/{session}.log", tmp_path / f"{session}.log"
    assert task.file(name) == b"first"

    own.write_text("first, and more")
    assert [(log["name"], log["fromArchive"]) for log in service.json("harness", "log", task.id)] == [(name, False)]
    assert service.cli("harness", "log", task.id, name) == "first, and more"

    own.unlink()
    assert "from Archive: the harness log is no longer on disk" in service.cli("harness", "log", task.id)
    answer = service.http.get(f"/tasks/{task.id}/harness-logs/{name}")
    assert (answer.text, answer.headers["Harmonic-Source"]) == ("first", "archive")
    assert service.http.get(f"/tasks/{task.id}/harness-logs/another-session/another-session.log").status_code == 404


def test_a_harness_that_is_out_of_quota_is_listed_so_until_it_is_resumed(new_service, programs, repo):
    service = new_service(env={"PATH": str(programs)}).start().with_scripted_agent()
    script = "commit('x', 'x') if turn > 1 else say('Usage limit reached. Try again in 3 hours.')"
    task = service.workspace(repo).task(script)
    eventually(lambda: "out of quota until" in service.cli("harness", "list"), "the Harness to be paused")
    service.cli("harness", "resume", "scripted")
    assert "out of quota" not in service.cli("harness", "list")
    task.ends()


def test_the_doctor_works_without_the_service_and_says_what_to_fix(new_service, programs):
    stopped = new_service(env={"PATH": str(programs)})
    put_program(programs, "git", "echo git version 2.20.1")
    report = stopped.cli("doctor", code=1)
    assert "version 2.20.1 is too old" in report
    assert "none is installed" in report
    assert all(harness.install in report for harness in BUILT_IN.values())
    assert not stopped.data_dir.exists()


def test_the_doctor_sees_what_the_service_sees_and_starts_no_agent(new_service, programs, tmp_path):
    for name in ("claude-agent-acp", "codex-acp", "gemini"):
        put_program(programs, name, f"echo > '{tmp_path}/started'")
    (tmp_path / "auth.json").write_text("{}")
    env = {"PATH": str(programs), "ANTHROPIC_API_KEY": "dummy-key", "CODEX_HOME": str(tmp_path)}
    service = new_service(env=env)
    offline = service.json("doctor")
    service.start()
    findings = service.json("doctor", env={"ANTHROPIC_API_KEY": ""})
    assert findings == offline
    assert {found["subject"]: (found["status"], found["signedIn"]) for found in findings} == {
        "git": ("ok", None),
        "claude": ("ok", True),
        "codex": ("ok", True),
        "opencode": ("absent", None),
        "gemini": ("unsure", False),
        "copilot": ("absent", None),
        "harmonic": ("ok", True),
    }
    assert "dummy-key" not in json.dumps(findings)
    service.set("defaults.harness", "copilot")
    assert "is the default, and is not installed" in service.cli("doctor", code=1)
    assert not (tmp_path / "started").exists()
