"""Asking a model: one streamed reply, tried again while the fault is a passing one."""

import asyncio
import random
from itertools import count

import httpx
import msgspec

from adapters.models.anthropic import Anthropic
from adapters.models.errors import BusyError, keyless, refusal
from adapters.models.http import connect, events
from adapters.models.openai import OpenAi
from adapters.models.request import Endpoint, Listener, Reply, Request, Wire
from domain.errors import NeedsOperatorError, UnavailableError

TRIES = 4
LONGEST_WAIT_SECONDS = 60


class ModelClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._wire: Wire = Anthropic(endpoint) if endpoint.type == "anthropic" else OpenAi(endpoint)
        self._http = connect(endpoint.url, self._wire.headers | {"Content-Type": "application/json"})

    async def close(self) -> None:
        await self._http.aclose()

    async def reply(self, request: Request, listener: Listener) -> Reply:
        tries = count(1)
        while True:
            try:
                return await self._once(request, listener)
            except BusyError as error:
                tried = next(tries)
                wait = 2**tried * random.uniform(0.2, 0.3) if error.wait is None else error.wait
                if wait > LONGEST_WAIT_SECONDS:
                    raise UnavailableError(f"{error}. It asks for a pause of {wait:.0f} s. Try again then.") from None
                if tried == TRIES:
                    raise UnavailableError(f"{error}. Tried {TRIES} times. Check the server, or try later.") from None
                listener.retrying(f"{error}. Trying again in {wait:.1f} s.")
                await asyncio.sleep(wait)

    async def _once(self, request: Request, listener: Listener) -> Reply:
        url, body = self.endpoint.url, msgspec.json.encode(self._wire.body(request))
        try:
            async with self._http.stream("POST", url.rstrip("/") + self._wire.path, content=body) as response:
                if response.is_success:
                    return await self._read(response, listener)
                complaint = keyless(await response.aread(), self.endpoint.key)
        except httpx.RequestError as error:
            what = "cannot be reached" if isinstance(error, httpx.ConnectError) else "broke off"
            raise BusyError(f"The model server at {url} {what} ({str(error) or type(error).__name__})") from None
        if response.status_code == 400 and self._wire.adapt(complaint):
            return await self._once(request, listener)
        raise refusal(url, response.status_code, complaint, response.headers.get("Retry-After", ""))

    async def _read(self, response: httpx.Response, listener: Listener) -> Reply:
        reply, url = Reply(), self.endpoint.url
        if "html" in response.headers.get("Content-Type", ""):
            raise NeedsOperatorError(f"{url} answered with a web page. Check the profile's baseUrl.")
        try:
            async for data in events(response):
                text, thoughts = self._take(data, reply)
                if thoughts:
                    listener.think(thoughts)
                if text:
                    listener.say(text)
        finally:
            listener.ended(reply)
        if not reply.stop:
            raise BusyError(f"The model server at {url} broke off in the middle of its reply")
        return reply

    def _take(self, data: bytes, reply: Reply) -> tuple[str, str]:
        if data in (b"[DONE]", b""):
            return "", ""
        try:
            event = msgspec.json.decode(data)
            if event.get("error"):
                raise refusal(self.endpoint.url, None, keyless(data, self.endpoint.key))
            text, thoughts = self._wire.read(event, reply)
            reply.text += text
            reply.thoughts += thoughts
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BusyError(f"{self.endpoint.url} sent what is not the {self.endpoint.type} format") from None
        return text, thoughts
