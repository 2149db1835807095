"""A Harness is a way to start an agent that speaks ACP."""

from domain.log import Value
from domain.text import Argv, VariableName, Word


class Harness(Value, frozen=True, forbid_unknown_fields=True):
    """`pass_env` names variables of the service's environment that the agent gets; `*` is a wildcard."""

    command: Argv
    env: dict[VariableName, Word] = {}  # noqa: RUF012 - msgspec copies an empty default
    pass_env: tuple[str, ...] = ()
    install: str | None = None


BUILT_IN: dict[str, Harness] = {
    "claude": Harness(
        command=("claude-agent-acp",),
        pass_env=("ANTHROPIC_*", "CLAUDE_*"),
        install="npm install -g @agentclientprotocol/claude-agent-acp@0.117.1",
    )
}

NONE_INSTALLED = (
    f"No agent is installed. Get one with `{BUILT_IN['claude'].install}`, "
    "or add any ACP agent with `harmonic harness add NAME -- COMMAND`."
)
