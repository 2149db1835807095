"""From a profile's name, or `auto`, to the model that will serve."""

import asyncio

from msgspec.structs import replace

from adapters.agent.home import LOCAL, SHARED, Home
from adapters.agent.user import User
from adapters.models.discovery import find_window, list_models
from adapters.models.request import Endpoint
from domain.agent.context import UNKNOWN_WINDOW
from domain.agent.settings import HOSTED, Profile, Settings
from domain.errors import HarmonicError, NeedsOperatorError
from domain.text import listing


async def choose(name: str, settings: Settings, home: Home, user: User) -> tuple[str, Profile]:
    """The profile's name, and the profile with its model filled in."""
    if name == "auto":
        return await _detect(settings, home, user)
    profile = settings.models[name]
    if not profile.model:
        url = str(profile.base_url)
        offered = await list_models(url, _key(profile, home))
        profile = replace(profile, model=await _one_of(offered, url, name, settings, home, user))
    return name, profile


async def _detect(settings: Settings, home: Home, user: User) -> tuple[str, Profile]:
    async def offer(url: str) -> list[str]:
        try:
            return await list_models(url)
        except HarmonicError:
            return []  # Nothing listens there, or another program does.

    offers = await asyncio.gather(*map(offer, settings.local_servers))
    found = [(url, models) for url, models in zip(settings.local_servers, offers, strict=True) if models]
    if found:
        url, models = next((one for one in found if settings.chosen_models.get("auto") in one[1]), found[0])
        return "auto", Profile(base_url=url, model=await _one_of(models, url, "auto", settings, home, user))
    variables = {name: settings.models[name].api_key_env or "" for name in HOSTED}
    for name, variable in variables.items():
        if home.env.get(variable):
            return await choose(name, settings, home, user)
    raise NeedsOperatorError(
        f"No model was found. Start llama.cpp, Ollama or LM Studio, set one of {', '.join(variables.values())}, "
        f"or choose a profile in {home.path / SHARED}."
    )


async def _one_of(models: list[str], url: str, name: str, settings: Settings, home: Home, user: User) -> str:
    if not models:
        raise NeedsOperatorError(f"{url} has no model. Load one.")
    if (chosen := settings.chosen_models.get(name)) in models or len(models) == 1:
        return chosen if chosen in models else models[0]
    if not (picked := await user.pick(url, models)):
        raise NeedsOperatorError(
            f"{url} has several models ({listing(models, 3)}). Pick one with `harmonic agent --check` in a terminal, "
            f"or set chosenModels.{name} in {LOCAL}."
        )
    home.save(chosenModels={name: picked})
    return picked


def endpoint_of(profile: Profile, home: Home) -> Endpoint:
    url, key = profile.base_url or HOSTED[profile.type]["baseUrl"], _key(profile, home)
    return Endpoint(profile.type, url, str(profile.model), key, profile.native_thinking, profile.template_thinking)


def _key(profile: Profile, home: Home) -> str | None:
    if not (variable := profile.api_key_env):
        return None
    if not (key := home.env.get(variable, "").strip()):
        raise NeedsOperatorError(f"The variable {variable} is not set. Set it to the model's key.")
    if not (key.isascii() and key.isprintable()):
        raise NeedsOperatorError(f"{variable} is not one line of ASCII. Copy the key again, with nothing around it.")
    return key


async def window_of(profile: Profile, endpoint: Endpoint, settings: Settings, user: User) -> tuple[int, str]:
    """The window's size, and where that figure is from."""
    stated = (profile.context_tokens, "the profile") if profile.context_tokens else None
    if not (stated and endpoint.url.startswith("https:")):  # A hosted API has none of the local servers' pages.
        found = await find_window(endpoint.url, endpoint.model, endpoint.key)
        stated = min(filter(None, (stated, found)), default=None)
    cap = settings.context_tokens
    if cap == "auto":
        return stated or (UNKNOWN_WINDOW, "assumed, as the server does not say")
    if stated and stated[0] < cap:
        user.notice(f"contextTokens is {cap}, but {stated[1]} has only {stated[0]}.")
        return stated
    return cap, "contextTokens"
