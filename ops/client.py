"""A client for the service. It is built on http.client, which loads in a tenth of the time that httpx takes."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from domain.errors import HarmonicError, InvalidError, NeedsOperatorError, UnavailableError
from ops.data_dir import DataDir


class ServiceError(HarmonicError):
    """The service's own refusal."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.code = error.get("extensions", {}).get("code", self.code)


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[!-~]*)?", self.url, re.ASCII):
            raise InvalidError(f"{url!r} is not the address of a service. Write it like http://127.0.0.1:4700.")
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise InvalidError("The token is not one word of ASCII. Copy it again, with nothing around it.")
        self._address = urlsplit(self.url)
        self._headers = {"Authorization": f"Bearer {token.strip()}", "Content-Type": "application/json"}

    @classmethod
    def find(cls, data_dir: DataDir) -> "Client":
        url, token = os.environ.get("HARMONIC_URL"), os.environ.get("HARMONIC_TOKEN")
        running = data_dir.running()
        if not url and not running:
            raise UnavailableError(f"Harmonic is not running on {data_dir.path}. Start it with `harmonic start`.")
        # This directory's token is for this directory's service, and is sent to no other address.
        if running and (not url or url.rstrip("/") == running.url):
            return cls(running.url, token or data_dir.token.read_text())
        if not token:
            raise NeedsOperatorError("HARMONIC_URL is set without a token. Set HARMONIC_TOKEN as well.")
        return cls(str(url), token)

    def ask(self, query: str, /, **variables: Any) -> Any:
        """The value of the operation's one field."""
        with self.open("/graphql", {"query": query, "variables": variables}) as response:
            return _only_field(json.load(response))

    def nodes(self, query: str, /, *path: str, **variables: Any) -> Iterator[Any]:
        """Every node of a connection. The query takes `$after`, and `path` leads from its field to the list."""
        while True:
            page = self.ask(query, **variables)
            for step in path:
                page = page[step]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = page["pageInfo"]["endCursor"]

    def subscribe(self, query: str, /, **variables: Any) -> Iterator[Any]:
        for message in self.stream("/graphql", {"query": query, "variables": variables}):
            yield _only_field(message)

    def stream(self, path: str, body: object = None) -> Iterator[Any]:
        """Server-sent events. Ours have no end, so reaching one means that the service went away."""
        with self.open(path, body, Accept="text/event-stream") as response:
            for line in response:
                if line.startswith(b"data:") and line.endswith(b"\n") and line[5:].strip():
                    yield json.loads(line[5:])
        raise UnavailableError(f"Harmonic at {self.url} closed the connection. Check `harmonic status`.")

    @contextmanager
    def open(self, path: str, body: object = None, **headers: str) -> Iterator[HTTPResponse]:
        kind = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        try:
            with closing(kind(self._address.netloc)) as connection:
                sent = None if body is None else _encoded(body)
                connection.request("POST" if sent else "GET", self._address.path + path, sent, self._headers | headers)
                response = connection.getresponse()
                if response.status >= 400:
                    raise _refusal(response)
                yield response
        except BrokenPipeError:
            raise  # Whoever reads our output has gone, as `head` does.
        except (OSError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise UnavailableError(f"Cannot reach Harmonic at {self.url} ({cause}). Check `harmonic status`.") from None


def _encoded(body: object) -> bytes:
    try:
        return json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InvalidError("An argument or path is not UTF-8. Convert or rename it.") from None


def _only_field(answer: dict[str, Any]) -> Any:
    if answer.get("errors"):
        raise ServiceError(answer["errors"][0])
    (value,) = answer["data"].values()
    return value


def _refusal(response: HTTPResponse) -> HarmonicError:
    text = response.read().decode(errors="replace")
    try:
        return ServiceError(json.loads(text)["errors"][0])
    except (ValueError, LookupError, TypeError):
        return HarmonicError(f"The service answered {response.status}: {' '.join(text.split())[:200]}")
