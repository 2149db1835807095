"""The agents that `.ci/install-agents` installs, and how each is pointed at a scripted model."""

import json
import os
import socket
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools/agents"
MODELS = {
    "claude": "sonnet",
    "codex": "scripted-1",
    "opencode": "scripted-1",
    "gemini": "gemini-2.5-pro",
    "copilot": "scripted-1",
}
CHOICES = {"claude": "sonnet", "opencode": "s/scripted-1", "gemini": "gemini-2.5-pro"}
"""What a Task names to get that model. The others have it from their configuration."""
SEALED = [
    *("unshare", "--map-root-user", "--net", "sh", "-c"),
    'ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"',
    "sealed",
]
"""Runs a command as an ordinary user, in a network that has only loopback."""


def is_sealed():
    return [name for _, name in socket.if_nameindex()] == ["lo"] and "SEALED" in os.environ


def bare_environment(name, home):
    path = [TOOLS / name / "node_modules/.bin", TOOLS, Path(sys.executable).parent, "/usr/bin", "/usr/sbin", "/bin"]
    return {"PATH": ":".join(map(str, path)), "HOME": str(home), "LANG": "C.UTF-8", "SEALED": "1"}


def point_at(name, url):
    """Variables for the service, which the built-in profile must pass on."""
    assert is_sealed()
    model, key = MODELS[name], "dummy"
    match name:
        case "claude":
            quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "ENABLE_TOOL_SEARCH": "false"}
            return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": key, **quiet}
        case "codex":
            config = Path.home() / ".codex/config.toml"
            config.parent.mkdir(exist_ok=True)
            config.write_text(f"""
                model = "{model}"
                model_provider = "scripted"
                [model_providers.scripted]
                name = "scripted"
                base_url = "{url}/v1"
                env_key = "OPENAI_API_KEY"
                wire_api = "responses"
            """)
            return {"OPENAI_API_KEY": key}
        case "opencode":
            options = {"baseURL": f"{url}/v1", "apiKey": key}
            provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {model: {}}}
            config = {"model": f"s/{model}", "enabled_providers": ["s"], "provider": {"s": provider}}
            return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_CONFIG_CONTENT": json.dumps(config)}
        case "gemini":
            return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": key}
        case "copilot":
            provider = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": key}
            return {"COPILOT_MODEL": model, "COPILOT_OFFLINE": "true", **provider}
