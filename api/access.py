"""Who is calling: the operator, by token or from a browser; a program with an API key; or a Task's agent."""

import hmac
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256

from itsdangerous import BadData, URLSafeTimedSerializer

from api.backend import Backend
from domain.errors import ForbiddenError

OPERATOR = "operator"
READ_ONLY = "This key is read-only. Use a full key to change anything."
LINK_SECONDS = 120
SESSION_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Caller:
    actor: str
    """What the log records."""
    csrf: str | None = None
    """The proof that a browser must send with each write. It also names the browser's session."""
    read_only: bool = False
    task_id: int | None = None
    """Set for an agent."""
    stands: Callable[[], bool] = lambda: True
    """False once the credential that it came with is withdrawn."""

    def require_write(self) -> None:
        if self.read_only:
            raise ForbiddenError(READ_ONLY)
        if not self.stands():
            raise ForbiddenError("These credentials were withdrawn. Sign in again, or use another key.")


class Access:
    def __init__(self, operator_token: str, backend: Backend) -> None:
        self.credentials, self._agent_keys = backend.credentials, backend.agent_keys
        self._token = operator_token
        # Sessions are signed with the token, so that replacing it signs every browser out.
        self._sessions = URLSafeTimedSerializer(operator_token, "session", signer_kwargs={"digest_method": sha256})
        self._links: dict[str, float] = {}

    def by_authorization(self, header: str) -> Caller | None:
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            return None
        if same(token := token.strip(), self._token):
            return Caller(OPERATOR)
        if key := self.credentials.key(token):
            return Caller(f"key:{key.name}", read_only=key.read_only, stands=lambda: self.credentials.stands(key))
        if task_id := self._agent_keys.task_of(token):
            return Caller(f"agent:{task_id}", task_id=task_id, stands=lambda: bool(self._agent_keys.task_of(token)))
        return None

    def by_cookie(self, cookie: str) -> Caller | None:
        try:
            session, changes = self._sessions.loads(cookie, max_age=SESSION_SECONDS)
        except BadData:
            return None

        def stands() -> bool:
            return changes == self.credentials.granted.password_changes and session not in self.credentials.signed_out

        return Caller(OPERATOR, csrf=session, stands=stands) if stands() else None

    def new_cookie(self) -> str:
        return self._sessions.dumps([secrets.token_urlsafe(24), self.credentials.granted.password_changes])

    async def sign_out(self, caller: Caller) -> None:
        if caller.csrf:
            await self.credentials.sign_out(caller.csrf, timedelta(seconds=SESSION_SECONDS))

    def new_link_code(self) -> str:
        now, code = time.monotonic(), secrets.token_urlsafe(32)
        self._links = {old: expiry for old, expiry in self._links.items() if expiry > now}
        self._links[code] = now + LINK_SECONDS
        return code

    def spend_link_code(self, code: str) -> bool:
        return self._links.pop(code, 0) > time.monotonic()

    def fingerprint(self, asked: str) -> str:
        """Keyed, because it goes into the log, whose readers could otherwise test guesses at a Secret against it."""
        return hmac.new(self._token.encode(), f"request\0{asked}".encode(), sha256).hexdigest()


def same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
