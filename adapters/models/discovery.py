"""Asking a server which models it has, and how large their windows are."""

import asyncio
from typing import Any

import httpx

from adapters.models.errors import keyless, refusal
from adapters.models.http import SILENCE_SECONDS, connect
from domain.errors import UnavailableError

_PROBE_SECONDS = 5
_OLLAMA_SMALLEST = 4096


def _client(url: str, key: str | None) -> httpx.AsyncClient:
    return connect(url, {"Authorization": f"Bearer {key}"} if key else {})


async def list_models(url: str, key: str | None = None) -> list[str]:
    async with _client(url, key) as http:
        try:
            response = await http.get(f"{url.rstrip('/')}/models", timeout=_PROBE_SECONDS)
            if not response.is_success:
                raise refusal(url, response.status_code, keyless(response.content, key))
            return [row["id"] for row in response.json()["data"] or () if "embed" not in row["id"].lower()]
        except httpx.RequestError:
            raise UnavailableError(f"The model server at {url} cannot be reached. Start it.") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UnavailableError(f"{url} does not list models. Check the profile's baseUrl.") from None


async def find_window(url: str, model: str, key: str | None = None) -> tuple[int, str] | None:
    """The window that the model runs with, which may be far below what it was trained for, and who said so."""
    root = url.rstrip("/").removesuffix("/v1")
    async with _client(url, key) as http:

        async def ask(path: str, body: object = None, seconds: float = _PROBE_SECONDS, **query: str) -> Any:
            try:
                method = "POST" if body else "GET"
                response = await http.request(method, root + path, json=body, params=query, timeout=seconds)
                return response.raise_for_status().json()
            except (httpx.HTTPError, ValueError):
                return None  # It is another kind of server.

        props, shown, studio, listed = await asyncio.gather(
            ask("/props", model=model), ask("/api/show", {"model": model}), ask("/api/v0/models"), ask("/v1/models")
        )
        match props:
            case {"default_generation_settings": {"n_ctx": int(tokens)}} if tokens:
                return tokens, "llama.cpp"
        match shown:
            case {"model_info": dict()}:
                # Only a loaded model has a window, and a request without a prompt loads it.
                await ask("/api/generate", {"model": model, "stream": False}, SILENCE_SECONDS)
                loaded = _figure(await ask("/api/ps"), "models", "name", model, "context_length")
                return loaded or _OLLAMA_SMALLEST, "Ollama"
    if live := _figure(studio, "data", "id", model, "loaded_context_length"):
        return live, "LM Studio"
    stated = _figure(listed, "data", "id", model, "max_model_len", "context_length")  # vLLM's, and OpenRouter's.
    return (stated, "the server's list of models") if stated else None


def _figure(answer: Any, rows: str, name: str, model: str, *figures: str) -> int | None:
    for row in answer.get(rows) or () if isinstance(answer, dict) else ():
        if isinstance(row, dict) and row.get(name) in (model, f"{model}:latest"):
            return next((row[figure] for figure in figures if isinstance(row.get(figure), int)), None)
    return None
