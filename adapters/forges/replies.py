"""What GitHub, GitLab and Forgejo answer alike."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

import msgspec

from adapters.hosted.reply import Reply
from domain.errors import NeedsOperatorError, RefusedError

NOT_MERGED = (401, 403, 405, 406, 409, 422)


class User(msgspec.Struct):
    login: str


class Permission(msgspec.Struct):
    permission: str

    @property
    def writes(self) -> bool:
        return self.permission in ("write", "admin", "owner")


class Permissions(msgspec.Struct):
    push: bool = False


class _Verdict(Protocol):
    id: int
    user: User | None


V = TypeVar("V", bound=_Verdict)


def last_words(verdicts: Iterable[V]) -> dict[str, V]:
    """Each reviewer's latest. A deleted account has no say."""
    return {verdict.user.login: verdict for verdict in sorted(verdicts, key=lambda one: one.id) if verdict.user}


def require_merged(reply: Reply) -> None:
    if reply.status in NOT_MERGED:
        said = reply.message.rstrip(".") or f"status {reply.status}"
        raise RefusedError(f"{reply.service} would not merge it ({said}). See the pull request for what it lacks.")


def read_only(service: str, repository: str) -> NeedsOperatorError:
    return NeedsOperatorError(f"The account on {service} can only read {repository}. Give it write access.")
