"""One error tree. Every message is a single line that names the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class HarmonicError(Exception):
    code = "FAILED"


class InvalidError(HarmonicError):
    """The request is wrong in itself."""

    code = "INVALID"


class NotFoundError(HarmonicError):
    code = "NOT_FOUND"


class RefusedError(HarmonicError):
    """The request is well formed, and the present state does not allow it."""

    code = "REFUSED"


class ForbiddenError(HarmonicError):
    """The caller may not do this."""

    code = "FORBIDDEN"


class UnavailableError(HarmonicError):
    """A passing fault that is nobody's mistake. Trying again may work."""

    code = "UNAVAILABLE"


class NeedsOperatorError(HarmonicError):
    """The surroundings are broken in a way that only a person can mend."""

    code = "NEEDS_OPERATOR"


class WorkFailedError(HarmonicError):
    """The agent, or what it wrote, is at fault. `output` is what the next Attempt should read."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


def unknown(noun: str, name: str, known: Iterable[str], fix: str) -> NotFoundError:
    nearest = get_close_matches(name, list(known), n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else fix
    return NotFoundError(f"There is no {noun} {name!r}. {hint}")
