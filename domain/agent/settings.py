"""The built-in agent's settings. docs/builtin-agent.md explains each."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, field

from domain.costs import Dollars, Price
from domain.errors import InvalidError, unknown
from domain.log import Value
from domain.text import Label

Count = Annotated[int, Meta(ge=1, le=100_000_000)]
Address = Annotated[str, Meta(pattern=r"^https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[!-~]*)?\Z")]
DialectName = Literal["call", "gemma", "json", "xml", "native"]
ToolCalling = Literal["strict", "dynamic"]
THINKING_TOKENS = {"off": 0, "low": 1024, "medium": 4096, "high": 12000}
_CHOICES = {"thinking": tuple(THINKING_TOKENS), "toolCalling": get_args(ToolCalling), "dialect": get_args(DialectName)}
_NO_KEYS = "A key never goes in a file. Put it in a variable, and give that variable's NAME as apiKeyEnv"


class Profile(Value, frozen=True):
    type: Literal["openai", "anthropic"] = "openai"
    base_url: Address | None = None
    model: Label | None = None
    label: Label | None = None
    api_key_env: str | None = None
    native_thinking: bool = False
    template_thinking: bool = False
    max_tokens: Count | None = None
    context_tokens: Count | None = None
    dialect: DialectName | None = None
    budget_usd: Dollars | None = None
    input_per_m_tok: Dollars | None = None
    output_per_m_tok: Dollars | None = None

    def __post_init__(self) -> None:
        if self.api_key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", self.api_key_env):
            raise ValueError(f"apiKeyEnv is not a name in capitals. {_NO_KEYS}")
        if self.budget_usd is not None and not self.price:
            raise ValueError("budgetUsd needs inputPerMTok and outputPerMTok to count with")
        if not self.model and not (self.type == "openai" and self.base_url):
            raise ValueError("`model` is missing. Only an openai profile with a baseUrl can do without")

    @property
    def price(self) -> Price | None:
        given, output = self.input_per_m_tok, self.output_per_m_tok
        # Anthropic adds a quarter for writing to its cache. Discounts for reading vary, so a cap counts on none.
        return None if given is None or output is None else Price(given, output, cache_write=given * 1.25)


class Compaction(Value, frozen=True):
    enabled: bool = True
    reserve_tokens: Count | None = None
    keep_recent_tokens: Count | None = None
    model: str | None = None


class Settings(Value, frozen=True):
    server_url: Address | None = None
    update_url: Annotated[str, Meta(pattern=r"^[^-]")] | None = None
    model: str = "auto"
    models: dict[str, Profile] = field(default_factory=dict)
    local_servers: tuple[Address, ...] = tuple(f"http://127.0.0.1:{port}/v1" for port in (8080, 9931, 11434, 1234))
    chosen_models: dict[str, str] = field(default_factory=dict)
    tool_calling: ToolCalling = "strict"
    dialect: DialectName | None = None
    thinking: Literal["off", "low", "medium", "high"] = "off"
    max_tokens: Count = 4096
    max_steps: Count = 200
    context_tokens: Count | Literal["auto"] = "auto"
    compaction: Compaction = Compaction()
    transcript: bool = True
    notes_each_turn: bool = True
    auto_seconds: Annotated[float, Meta(ge=0.1, le=1e6)] = 30
    auto_browse_minutes: Annotated[float, Meta(ge=0, le=1e6)] = 10


def _hosted(kind: str, url: str, model: str, variable: str) -> dict[str, Any]:
    where = {"type": kind, "baseUrl": url, "model": model, "apiKeyEnv": variable}
    return where | {"dialect": "native", "nativeThinking": True, "maxTokens": 16_000, "contextTokens": 200_000}


HOSTED = {
    "anthropic": _hosted("anthropic", "https://api.anthropic.com", "claude-sonnet-5-6", "ANTHROPIC_API_KEY"),
    "openai": _hosted("openai", "https://api.openai.com/v1", "gpt-5.5", "OPENAI_API_KEY"),
    "openrouter": _hosted("openai", "https://openrouter.ai/api/v1", "openai/gpt-5.5", "OPENROUTER_API_KEY"),
}
_SHIPPED = {"models": {"local": {"baseUrl": "http://127.0.0.1:8080/v1"}, **HOSTED}}


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    both = {key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)}
    return {**base, **over} | {key: merged(base[key], over[key]) for key in both}


def from_variables(env: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """A layer for each variable that is set: HARNESS_MAX_STEPS for maxSteps, and so on."""
    layers = {}
    for key in msgspec.structs.fields(Settings):
        if text := env.get(name := f"HARNESS_{key.name.upper()}", "").strip():
            layers[name] = {key.encode_name: text.replace(",", " ").split() if key.name == "local_servers" else text}
    return layers


def settings_from(layers: Mapping[str, Mapping[str, Any]]) -> Settings:
    """Later layers win. Each is named for where it came from, which an error then tells."""
    data: dict[str, Any] = _SHIPPED
    faults: dict[str, str] = {}
    settings: Settings | str = ""
    for source, layer in {"the defaults": {}, **layers}.items():
        _check_keys(layer, Settings, source)
        data = merged(data, layer)
        try:
            settings = msgspec.convert(data, Settings, strict=False)
        except msgspec.ValidationError as error:  # A later layer may yet complete it.
            faults.setdefault(settings := _explained(error, data), source)
    if isinstance(settings, str):
        raise InvalidError(f"{faults[settings]}: {settings}. Correct it.")
    for name in (settings.model, settings.compaction.model):
        if name not in (None, "auto", *settings.models):
            known = ["auto", *settings.models]
            raise unknown(
                "model profile", str(name), known, f"Choose one of {', '.join(known)}, or add it to `models`."
            )
    return settings


def _explained(error: msgspec.ValidationError, data: Mapping[str, Any]) -> str:
    """msgspec quotes its patterns, and leaves out which profile it means."""
    text = re.sub(r"`str` matching regex '\^https.*'", "an address like http://127.0.0.1:8080/v1", str(error))
    text = re.sub(r"`str` matching regex '.*'", "one line of plain text", text).replace("`$.", "`")
    for key, choices in _CHOICES.items():
        if text.endswith(f"{key}`"):
            text += f", which is one of {', '.join(choices)}"
    for name, profile in data["models"].items() if "`models[...]" in text else ():
        try:
            msgspec.convert(profile, Profile, strict=False)
        except msgspec.ValidationError:
            return text.replace("[...]", f".{name}")
    return text


def _check_keys(data: object, shape: type[Value], source: str, path: str = "") -> None:
    known = [key.encode_name for key in msgspec.structs.fields(shape)]
    for key, value in data.items() if isinstance(data, dict) else ():
        if re.fullmatch(r"(api[_-]?)?(key|token)", key, re.IGNORECASE):
            raise InvalidError(f"{source} has {path}{key}. {_NO_KEYS}.")
        if key not in known:
            error = unknown("setting", key, known, f"The settings are: {', '.join(known)}.")
            raise InvalidError(f"{source}{f', in {path[:-1]}' if path else ''}: {error}")
        if key == "compaction":
            _check_keys(value, Compaction, source, "compaction.")
        if key == "models" and isinstance(value, dict):
            for name, profile in value.items():
                _check_keys(profile, Profile, source, f"models.{name}.")
