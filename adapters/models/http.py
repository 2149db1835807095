"""HTTP as model servers and MCP servers use it."""

from collections.abc import AsyncIterator, Mapping
from urllib.parse import urlsplit

import httpx

SILENCE_SECONDS = 600
"""A model on a CPU can take minutes to read a long prompt."""


def connect(url: str, headers: Mapping[str, str]) -> httpx.AsyncClient:
    """A proxy in the environment is for other machines. Plain HTTP is spared the loading of certificates."""
    address = urlsplit(url)
    return httpx.AsyncClient(
        headers=headers,
        timeout=httpx.Timeout(SILENCE_SECONDS, connect=10),
        trust_env=address.hostname not in ("localhost", "127.0.0.1", "::1"),
        verify=address.scheme == "https",
    )


async def events(response: httpx.Response) -> AsyncIterator[bytes]:
    """The data of each server-sent event. httpx's own lines also break at U+2028, which JSON may hold as it is."""
    rest, data = b"", list[bytes]()
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif not line.strip() and data:
                yield b"\n".join(data)
                data = []
