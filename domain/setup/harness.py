"""A Harness is a way to start an agent that speaks ACP. All that differs between agents is data in its profile."""

import sys
from typing import Annotated, Literal

from msgspec import Meta, field

from domain.exports.secrets import names_a_credential
from domain.log import Value
from domain.text import Argv, VariableName, Word

Place = Word
"""A path that may hold `~`, `*` and `${VARIABLE:-default}`."""


class Harness(Value, frozen=True, forbid_unknown_fields=True):
    """Only `command` is needed. docs/agents.md explains the rest."""

    command: Argv
    env: dict[VariableName, Word] = field(default_factory=dict)
    pass_env: tuple[Word, ...] = ()
    install: Word | None = None
    models: tuple[Word, ...] = ()
    default_model: Word | None = None
    warm_seconds: Annotated[float, Meta(ge=0, le=365 * 86400)] = 300
    unattended: dict[Word, Word] = field(default_factory=dict)
    attended: dict[Word, Word] = field(default_factory=dict)
    usage_covers: Literal["turn", "process", "last-call"] = "turn"
    input_includes_cached: bool | None = None
    logs: tuple[Place, ...] = ()
    log_format: Literal["other", "claude", "codex", "opencode", "gemini", "copilot", "harmonic"] = "other"
    sign_in: Word | None = None
    sign_in_env: tuple[VariableName, ...] = ()
    sign_in_files: tuple[Place, ...] = ()
    sign_in_method: Word | None = None
    needs_sign_in: bool = False
    """For a program that is always there: it counts as installed only once it has a sign-in."""

    def __post_init__(self) -> None:
        for name in self.env:
            if names_a_credential(name):
                raise ValueError(
                    f"{name} looks like a credential, and `env` is kept in the log for good. "
                    f"Set it in the service's environment, and give --pass-env {name}"
                )
        if self.models and self.default_model not in (None, *self.models):
            raise ValueError(f"the default Model {self.default_model!r} is not among `models`. Add it there")


_CLAUDE_HOME = "${CLAUDE_CONFIG_DIR:-~/.claude}"
_CODEX_HOME = "${CODEX_HOME:-~/.codex}"
_OPENCODE_HOME = "${XDG_DATA_HOME:-~/.local/share}/opencode"
_GEMINI_HOME = "${GEMINI_CLI_HOME:-~}/.gemini"
_COPILOT_HOME = "${COPILOT_HOME:-~/.copilot}"
_OWN_HOME = "${HARNESS_HOME:-~/.harmonic-agent}"
_OWN_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY")
_PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY")

BUILT_IN: dict[str, Harness] = {
    "claude": Harness(
        command=("claude-agent-acp",),
        pass_env=("ANTHROPIC_*", "CLAUDE_*", "IS_SANDBOX", "ENABLE_TOOL_SEARCH", "MAX_THINKING_TOKENS"),
        install="npm install -g @agentclientprotocol/claude-agent-acp@0.117.1",
        models=("default", "opus", "fable", "sonnet", "haiku"),
        warm_seconds=3600,
        unattended={"mode": "bypassPermissions"},
        attended={"mode": "default"},
        input_includes_cached=False,
        logs=(
            f"{_CLAUDE_HOME}/projects/*/{{session}}.jsonl",
            f"{_CLAUDE_HOME}/projects/*/{{session}}/subagents/*.jsonl",
        ),
        log_format="claude",
        sign_in="claude-agent-acp --cli auth login",
        sign_in_env=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        sign_in_files=(f"{_CLAUDE_HOME}/.credentials.json",),
    ),
    "codex": Harness(
        command=("codex-acp",),
        # It would otherwise begin without Harmonic's tools if they took over a second to answer.
        env={"CODEX_CONFIG": '{"mcp_optional_startup_grace_ms": 30000}'},
        pass_env=("OPENAI_*", "CODEX_*"),
        install="npm install -g @agentclientprotocol/codex-acp@2.14.1",
        models=(
            *("gpt-6.3-astra", "gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.1-terra", "gpt-6.1-sol", "gpt-6-astra"),
            *("gpt-6-sol", "gpt-6-luna", "gpt-5.6-sol", "gpt-5.6-terra", "gpt-5.6-luna", "gpt-5.5"),
        ),
        unattended={"mode": "agent-full-access"},
        attended={"mode": "read-only"},
        input_includes_cached=False,
        logs=(f"{_CODEX_HOME}/sessions/*/*/*/rollout-*-{{session}}.jsonl",),
        log_format="codex",
        sign_in="codex-acp login",
        sign_in_env=("CODEX_API_KEY", "OPENAI_API_KEY"),
        sign_in_files=(f"{_CODEX_HOME}/auth.json",),
        sign_in_method="api-key",
    ),
    "opencode": Harness(
        command=("opencode", "acp"),
        env={"OPENCODE_DISABLE_AUTOUPDATE": "1"},
        pass_env=("OPENCODE_*", *_PROVIDER_KEYS),
        install="npm install -g opencode-ai@1.19.5",
        unattended={"mode": "build"},
        usage_covers="last-call",
        logs=(f"{_OPENCODE_HOME}/opencode.db",),
        log_format="opencode",
        sign_in="opencode auth login",
        sign_in_env=("OPENCODE_API_KEY", *_PROVIDER_KEYS),
        sign_in_files=(f"{_OPENCODE_HOME}/auth.json",),
    ),
    "gemini": Harness(
        command=("gemini", "--acp"),
        # In a folder it does not trust, as each new worktree is, it refuses `yolo` and skips MCP servers.
        env={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        pass_env=("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*", "GOOGLE_CLOUD_*"),
        install="npm install -g @google/gemini-cli@0.72.0",
        models=("auto", "gemini-2.5-pro", "gemini-3.8-flash", "gemini-3.5-flash-lite"),
        unattended={"mode": "yolo"},
        attended={"mode": "default"},
        input_includes_cached=True,
        logs=(f"{_GEMINI_HOME}/tmp/*/chats/session-*-{{short_session}}.jsonl",),
        log_format="gemini",
        sign_in="gemini",
        sign_in_env=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        sign_in_files=(f"{_GEMINI_HOME}/oauth_creds.json",),
    ),
    "copilot": Harness(
        command=("copilot", "--acp"),
        # It also reads GH_TOKEN and GITHUB_TOKEN. Those stay back, as they usually open far more than Copilot.
        pass_env=("COPILOT_*",),
        install="npm install -g @github/copilot@1.0.102",
        unattended={"allow_all": "on"},
        attended={"allow_all": "off"},
        usage_covers="process",
        input_includes_cached=True,
        logs=(f"{_COPILOT_HOME}/session-state/{{session}}/events.jsonl",),
        log_format="copilot",
        sign_in="copilot login",
        sign_in_env=("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"),
    ),
    "harmonic": Harness(
        # -E and -P keep the repository's own `ops` or `domain` from being taken for ours.
        command=(sys.executable, "-E", "-P", "-m", "ops.cli.main", "agent", "--acp"),
        pass_env=("HARNESS_*", *_OWN_KEYS),
        install="harmonic agent --check",
        unattended={"mode": "unattended"},
        attended={"mode": "ask"},
        input_includes_cached=False,
        logs=(f"{_OWN_HOME}/data/sessions/{{session}}.jsonl",),
        log_format="harmonic",
        sign_in="harmonic agent --check",
        sign_in_env=(*_OWN_KEYS, "HARNESS_MODEL"),
        sign_in_files=(f"{_OWN_HOME}/data/checked.json",),
        needs_sign_in=True,
    ),
}

NONE_INSTALLED = (
    f"No agent is installed. Get one with `{BUILT_IN['claude'].install}`, see the others with `harmonic doctor`, "
    "add any ACP agent with `harmonic harness add NAME -- COMMAND`, "
    "or give the built-in one a model with `harmonic agent --check`."
)
