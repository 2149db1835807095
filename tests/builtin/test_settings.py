import json
from pathlib import Path

import msgspec
import pytest

from adapters.agent.home import Home
from adapters.agent.update import origin
from domain.agent.settings import Compaction, Profile, Settings
from domain.errors import HarmonicError
from tests.support.scripted_model import closed_address, use

TEXT = '{\n"model": "café",\n"models": {"café": {"model": "Modèle"}}\n}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "settings.json").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    settings = Home({"HARNESS_HOME": str(tmp_path)}).settings()
    assert settings.models[settings.model].model == "Modèle"


def test_the_local_file_then_variables_then_options_win(stage):
    stage.set(maxSteps=1, maxTokens=1, thinking="low")
    local = {"maxSteps": 2, "maxTokens": 2, "models": {"test": {"label": "Mine"}}}
    (stage.home / "settings.local.json").write_text(json.dumps(local))
    settings = Home(stage.env | {"HARNESS_MAX_STEPS": "3", "HARNESS_MODEL": "auto"}, {"model": "local"}).settings()
    assert (settings.thinking, settings.max_tokens, settings.max_steps, settings.model) == ("low", 2, 3, "local")
    assert (settings.models["test"].label, settings.models["test"].model) == ("Mine", "tiny")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('{"maxStep": 1}', "settings.json: .*'maxStep'. Did you mean 'maxSteps'"),
        ('{"models": {"local": {"baseURL": ""}}}', "in models.local: .*Did you mean 'baseUrl'"),
        ('{"models": {"local": {"apiKey": "sk-secret"}}}', "never goes in a file"),
        ('{"models": {"local": {"apiKeyEnv": "sk-secret"}}}', "never goes in a file"),
        (
            '{"models": {"local": {"baseUrl": "http://me:sk-secret@host"}}}',
            "Expected an address like.*models.local.baseUrl",
        ),
        ('{"models": {"local": {"budgetUsd": 1}}}', "needs inputPerMTok"),
        ('{"model": "opnai"}', "Did you mean 'openai'"),
        ('{"thinking": "hgh"}', "one of off, low, medium, high"),
        ('{"maxSteps": 0}', "settings.json: .*maxSteps"),
        ('{\n"model": auto}', "line 2, is not JSON"),
    ],
)
def test_a_wrong_setting_is_named_and_no_key_is_echoed(tmp_path, text, told):
    (tmp_path / "settings.json").write_text(text)
    with pytest.raises(HarmonicError, match=told) as raised:
        Home({"HARNESS_HOME": str(tmp_path)}).settings()
    assert "sk-secret" not in str(raised.value)


def test_the_manual_has_every_key():
    manual = (Path(__file__).parents[2] / "docs/builtin-agent.md").read_text()
    keys = [key.encode_name for shape in (Settings, Profile, Compaction) for key in msgspec.structs.fields(shape)]
    assert [key for key in keys if f"{key}`" not in manual] == []


def test_auto_takes_a_local_server_and_asks_once_which_model(stage, model):
    held, nowhere = closed_address()
    with held:
        stage.set(model="auto", localServers=[nowhere, model.url])
        model.pages["/v1/models"] = {"data": [{"id": "a"}, {"id": "nomic-embed"}, {"id": "b"}]}
        with pytest.raises(HarmonicError, match="several models"):
            stage.play()
        stage.user.picks, stage.user.asked = "b", []
        stage.play("One")
        stage.play("Two")
    assert (stage.user.asked, model.requests[-1]["model"], model.keys) == ([["a", "b"]], "b", [None, None])
    assert stage.stored("settings.local.json") == {"chosenModels": {"auto": "b"}}


def test_auto_falls_back_on_a_key_and_else_says_what_to_do(stage, model):
    stage.set(model="auto", localServers=[], models={"anthropic": {"baseUrl": model.url}})
    with pytest.raises(HarmonicError, match="No model was found.*ANTHROPIC_API_KEY"):
        stage.play()
    stage.env["ANTHROPIC_API_KEY"] = "dummy-anthropic"
    stage.play("Hello")
    assert (model.keys, len(model.requests[0]["tools"])) == (["dummy-anthropic"], 5)


OLLAMA = {"/api/show": {"model_info": {"llama.context_length": 131072}}}
LLAMA = {"/props": {"default_generation_settings": {"n_ctx": 9000}}}


@pytest.mark.parametrize(
    ("pages", "cap", "told"),
    [
        (LLAMA, "auto", "9000 tokens (llama.cpp)"),
        (LLAMA, 20000, "contextTokens is 20000, but llama.cpp has only 9000"),
        (LLAMA, 8000, "8000 tokens (contextTokens)"),
        (OLLAMA | {"/api/ps": {"models": [{"name": "tiny:latest", "context_length": 8192}]}}, "auto", "8192 tokens"),
        (OLLAMA, "auto", "4096 tokens (Ollama)"),
        ({"/api/v0/models": {"data": [{"id": "tiny", "loaded_context_length": 7000}]}}, "auto", "7000 tokens (LM"),
        ({}, "auto", "40000 tokens"),
    ],
)
def test_the_window_is_the_one_that_the_model_runs_with(stage, model, pages, cap, told):
    model.pages |= pages
    stage.set(contextTokens=cap)
    stage.play("Hello")
    assert told in "".join(stage.user.notices)


def test_the_spend_cap_holds_across_sessions_in_the_default_home(stage, model, monkeypatch, tmp_path):
    stage.profile(budgetUsd=0.2, inputPerMTok=1000, outputPerMTok=2000)
    monkeypatch.setenv("HOME", str(tmp_path))
    stage.home = stage.home.rename(tmp_path / ".harmonic-agent")
    del stage.env["HARNESS_HOME"]
    stage.play("One")
    with pytest.raises(HarmonicError, match=r"spent \$0.30 of its cap of \$0.20"):
        stage.play(use("read", path="."), "Never asked for")
    assert (len(model.requests), stage.stored("spend.json")) == (2, {"test": pytest.approx(0.3)})


def test_an_update_comes_from_where_harmonic_was_installed():
    git = {"url": "https://example.com/h.git", "vcs_info": {"vcs": "git", "requested_revision": "main"}}
    assert (origin(None), origin(json.dumps(git))) == ("harmonic-fleet", "git+https://example.com/h.git@main")
    with pytest.raises(HarmonicError, match="Update that with git"):
        origin(json.dumps({"url": "file:///src", "dir_info": {"editable": True}}))
