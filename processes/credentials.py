"""API keys, the password and signing out. Every request asks, so the answers are held in memory."""

import asyncio
import secrets
import time
from collections.abc import Callable
from datetime import timedelta

from adapters.verifiers import Verifiers, hash_password, key_digest, password_fits
from domain.access import credentials as rules
from domain.access.credentials import CREDENTIALS, ApiKey, Granted
from domain.access.throttle import Throttle
from domain.log import Events
from domain.setup.state import INSTANCE
from processes.journal import Journal, Work
from processes.requests import Request


class Credentials:
    def __init__(self, journal: Journal, verifiers: Verifiers) -> None:
        self._journal, self._verifiers = journal, verifiers
        self._changing, self._hashing, self._throttle = asyncio.Lock(), asyncio.Lock(), Throttle()
        self._keys: dict[str, ApiKey] = {}
        self._password: str | None = None
        self.granted = Granted({})
        self.signed_out: set[str] = set()
        self.watchers: set[Callable[[], None]] = set()
        """Each is called as soon as a credential may have been withdrawn."""

    async def open(self) -> None:
        await self._verifiers.open()
        self.signed_out = await self._verifiers.signed_out()
        await self._refresh()

    @property
    def has_password(self) -> bool:
        return self.granted.password is not None

    def key(self, secret: str) -> ApiKey | None:
        key = self._keys.get(key_digest(secret))
        return key if key and self.stands(key) else None

    def stands(self, key: ApiKey) -> bool:
        return self.granted.keys.get(key.name) == key

    async def is_password(self, guess: str) -> bool:
        self._throttle.admit(time.monotonic())
        async with self._hashing:  # One at a time, as each takes tens of megabytes.
            verifier = self._password
            right = verifier is not None and await password_fits(guess, verifier) and verifier == self._password
        if right:
            self._throttle.forget()
        return right

    async def add_key(self, request: Request, name: str, *, read_only: bool) -> str | None:
        """The key itself, unless this request has been answered before."""
        key_id, secret = secrets.token_hex(8), f"hmk_{secrets.token_urlsafe(32)}"
        await self._change(request, lambda g: rules.add_key(g, key_id, name, read_only), (key_id, key_digest(secret)))
        return secret if key_id in self.granted.ids else None

    async def revoke_key(self, request: Request, name: str) -> None:
        await self._change(request, lambda granted: rules.revoke_key(granted, name))

    async def set_password(self, request: Request, password: str) -> None:
        rules.require_usable(password)
        async with self._hashing:
            password_id, verifier = secrets.token_hex(8), await hash_password(password)
        await self._change(request, lambda granted: rules.set_password(granted, password_id), (password_id, verifier))
        self._throttle.forget()

    async def clear_password(self, request: Request) -> None:
        await self._change(request, rules.clear_password)

    async def sign_out(self, session: str, remember: timedelta) -> None:
        self.signed_out.add(session)
        self._tell_watchers()
        await self._verifiers.sign_out(session, remember)

    async def _change(
        self, request: Request, rule: Callable[[Granted], Events], verifier: tuple[str, str] | None = None
    ) -> None:
        """The verifier is stored first. It opens nothing until the log names it, so a crash in between is harmless."""

        async def unit(work: Work) -> None:
            await work.decide(CREDENTIALS, INSTANCE, rule)

        async def change() -> None:
            async with self._changing:
                try:
                    if verifier:
                        await self._verifiers.add(*verifier)
                    await request.send(unit)
                finally:
                    await self._refresh()

        await asyncio.shield(change())  # A caller that hangs up must not leave us behind the log.

    async def _refresh(self) -> None:
        granted = await self._journal.load(CREDENTIALS, INSTANCE)
        if granted.password != self.granted.password:
            self._password = None
        self.granted = granted
        self._tell_watchers()
        verifiers = await self._verifiers.keep_only(granted.ids)
        self._keys = {verifiers[key.id]: key for key in granted.keys.values() if key.id in verifiers}
        self._password = verifiers.get(granted.password or "")

    def _tell_watchers(self) -> None:
        for watcher in self.watchers:
            watcher()
