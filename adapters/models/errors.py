"""What a model server's refusal means."""

import re

from domain.errors import HarmonicError, NeedsOperatorError, RefusedError, UnavailableError
from domain.text import one_line

SHORTEST_KEY = 16
"""Local servers are given keys like `x` or `lm-studio`, which are no secret and turn up in ordinary text."""

_TOO_LONG = re.compile(
    r"exceed_context_size|context[_ ](length|size|window)|prompt is too long|request_too_large", re.IGNORECASE
)
_UNPAID = re.compile(r"insufficient_quota|credit balance|billing_error")


class ContextError(RefusedError):
    """The prompt is larger than the window. llama.cpp says how large both are."""

    def __init__(self, reason: str, prompt: int | None = None, window: int | None = None) -> None:
        super().__init__(reason)
        self.prompt, self.window = prompt, window


class BusyError(UnavailableError):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class UnpaidError(NeedsOperatorError):
    """No more money may be spent, by the provider's word or by the user's."""


def keyless(body: bytes, key: str | None) -> str:
    """Some servers quote the key that they refuse."""
    text = body.decode(errors="replace")
    return text.replace(key, "[redacted]") if key and len(key) >= SHORTEST_KEY else text


def refusal(url: str, status: int | None, body: str, retry_after: str = "") -> HarmonicError:
    """`status` is None for an error in the middle of a stream."""
    message = re.search(r'"(?:message|error)": ?"((?:\\.|[^"\\])+)"', body)
    said = f"{url} answered{f' HTTP {status}' if status else ''}: {one_line(message[1] if message else body, 200)}"
    said = said.rstrip(".: ")
    if status == 402 or _UNPAID.search(body):
        return UnpaidError(f"{said}. Top up the account.")
    if status in (401, 403):
        return NeedsOperatorError(f"{said}. Check the key in the variable that the profile's apiKeyEnv names.")
    if status == 413 or (status != 429 and _TOO_LONG.search(body)):
        sizes = (re.search(rf'"{name}": ?(\d+)', body) for name in ("n_prompt_tokens", "n_ctx"))
        return ContextError(f"{said}.", *(int(size[1]) if size else None for size in sizes))
    if status is None or status in (408, 409, 429) or status >= 500:
        return BusyError(said, float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None)
    if status == 404 or status < 400:
        return NeedsOperatorError(f"{said}. Check the profile's baseUrl and model.")
    return RefusedError(f"{said}.")
