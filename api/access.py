"""Who is calling: the operator's token, or a browser that a one-time link signed in."""

import secrets
import time
from dataclasses import dataclass
from hashlib import sha256

from itsdangerous import BadData, URLSafeTimedSerializer

from api.backend import Backend

LINK_SECONDS = 120
SESSION_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Caller:
    """`actor` is what the log records. `csrf` is the proof that a browser must send with each write."""

    actor: str
    csrf: str | None = None


class Access:
    def __init__(self, operator_token: str, backend: Backend) -> None:
        self._backend = backend
        self._token = operator_token
        # Sessions are signed with the token, so that replacing it signs every browser out.
        self._sessions = URLSafeTimedSerializer(operator_token, "session", signer_kwargs={"digest_method": sha256})
        self._links: dict[str, float] = {}

    async def by_authorization(self, header: str) -> Caller | None:
        scheme, _, token = header.partition(" ")
        if scheme.lower() == "bearer" and same(token.strip(), self._token):
            return Caller("operator")
        return None

    def by_cookie(self, cookie: str) -> Caller | None:
        try:
            return Caller("operator", csrf=self._sessions.loads(cookie, max_age=SESSION_SECONDS))
        except BadData:
            return None

    def new_cookie(self) -> str:
        return self._sessions.dumps(secrets.token_urlsafe(24))

    def new_link_code(self) -> str:
        now, code = time.monotonic(), secrets.token_urlsafe(32)
        self._links = {old: expiry for old, expiry in self._links.items() if expiry > now}
        self._links[code] = now + LINK_SECONDS
        return code

    def spend_link_code(self, code: str) -> bool:
        return self._links.pop(code, 0) > time.monotonic()


def same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
