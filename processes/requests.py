"""A command from outside, carried out at most once for each idempotency key."""

from dataclasses import dataclass
from hashlib import sha256
from secrets import token_hex
from typing import cast

from domain.log import Origin
from domain.requests import REQUEST, RequestAnswered, repeat
from processes.journal import Journal, R, Unit, Work


@dataclass(frozen=True)
class Request:
    """`fingerprint` tells the same request sent again from another that reuses its key."""

    journal: Journal
    actor: str
    key: str | None = None
    fingerprint: str = ""

    async def send(self, unit: Unit[R]) -> R:
        """The unit's answer is stored with the key, so it must be a small JSON value, such as an id."""
        origin = Origin(self.actor, correlation=token_hex(8))
        if self.key is None:
            return await self.journal.run(origin, unit)
        stream = sha256(f"{self.actor}\0{self.key}".encode(errors="replace")).hexdigest()[:32]

        async def once(work: Work) -> R:
            if earlier := await work.find(REQUEST, stream):
                return cast(R, repeat(earlier, self.fingerprint))
            answer = await unit(work)
            await work.record(REQUEST, stream, [RequestAnswered(self.fingerprint, answer)])
            return answer

        return await self.journal.run(origin, once)
