"""Settings for teams: the roster of model providers, and the roots that a grant may name."""

from typing import Annotated, Literal

from msgspec import Meta

from domain.log import Value
from domain.setup.setting import GLOBAL_ONLY, Setting
from domain.text import Label, Name, VariableName

AbsolutePath = Annotated[str, Meta(pattern=r"^/[^\x00]*\Z")]


class Provider(Value, frozen=True, forbid_unknown_fields=True):
    """`key` names the Secret, or else the service's variable, that holds its API key.

    With no `models` it takes any. `reasoning` lists those that can carry an effort; `*` is a wildcard.
    """

    base_url: Annotated[str, Meta(pattern=r"^https?://[^\s@]+\Z")]
    type: Literal["openai", "anthropic"] = "openai"
    key: VariableName | None = None
    seats: Annotated[int, Meta(ge=1, le=1000)] = 5
    models: tuple[Label, ...] = ()
    reasoning: tuple[Label, ...] = ()
    max_tokens: Annotated[int, Meta(ge=1)] = 4096


class Machine(Value, frozen=True, forbid_unknown_fields=True):
    kernel: AbsolutePath
    root: AbsolutePath
    megabytes: Annotated[int, Meta(ge=128)] = 512
    kvm: bool = False
    """Not detected, because a nested host can have a /dev/kvm under which a guest hangs."""


SHIPPED = {
    "anthropic": Provider("https://api.anthropic.com", "anthropic", "ANTHROPIC_API_KEY", reasoning=("claude-*",)),
    "openai": Provider("https://api.openai.com/v1", key="OPENAI_API_KEY", reasoning=("gpt-5*", "o[0-9]*")),
    "deepseek": Provider("https://api.deepseek.com/v1", key="DEEPSEEK_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", key="OPENROUTER_API_KEY"),
}

PROVIDERS = Setting[dict[str, Provider]](
    "teams.providers",
    dict[Name, Provider],
    {},
    GLOBAL_ONLY,
    "Model providers for teams, by the name before the slash in a model. Each is a lane with its own seats.",
)
DEFAULT_MODEL = Setting[str | None](
    "teams.defaultModel",
    Label | None,
    None,
    GLOBAL_ONLY,
    "PROVIDER/MODEL for a team's agents that name none. With none set, the first that a provider of yours lists.",
)
ROOTS = Setting[tuple[str, ...]](
    "teams.roots",
    tuple[AbsolutePath, ...],
    (),
    GLOBAL_ONLY,
    "The folders under which a team's command bodies may be granted paths.",
)
MACHINE = Setting[Machine | None](
    "teams.vm", Machine | None, None, GLOBAL_ONLY, "For the vm residence: a Linux kernel, and a folder to be its root."
)
