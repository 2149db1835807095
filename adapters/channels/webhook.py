"""A webhook as standardwebhooks.com specifies it."""

import asyncio
import ssl
from datetime import UTC, datetime

import httpx
import msgspec
from standardwebhooks import Webhook

from adapters.channels import NOT_A_URL
from domain.errors import InvalidError
from domain.notifications.deliveries import UndeliveredError
from domain.notifications.notices import Notice

_TIMEOUT_SECONDS = 15
_TLS = httpx.create_ssl_context()


async def describe(url: str) -> str:
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError):
        raise InvalidError(NOT_A_URL) from None
    if not address.host or " " in url or not 0 < (address.port or 80) < 65536:
        raise InvalidError(NOT_A_URL)
    return "Signed webhook"


async def send(url: str, signing_secret: str, delivery_id: str, notice: Notice, link: str) -> None:
    about = {"workspace": notice.workspace, "taskId": notice.task_id, "title": notice.title, "reason": notice.reason}
    data = {"headline": notice.headline, **about, "url": link}
    body, now = msgspec.json.encode({"type": notice.type, "timestamp": notice.at, "data": data}), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(signing_secret).sign(delivery_id, now, body),
    }
    await post(url, body, headers)


async def post(url: str, body: bytes, headers: dict[str, str]) -> None:
    headers = headers | {"user-agent": "Harmonic"}
    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            httpx.AsyncClient(verify=_TLS, timeout=None, follow_redirects=False) as client,
            client.stream("POST", url, content=body, headers=headers) as response,  # Its body is never read.
        ):
            if not response.is_success:
                raise _refusal(response)
    except TimeoutError:
        raise UndeliveredError(f"The server did not answer within {_TIMEOUT_SECONDS} seconds.") from None
    except httpx.HTTPError as error:
        raise UndeliveredError(_cause(error)) from None


def _refusal(response: httpx.Response) -> UndeliveredError:
    status, wait = response.status_code, response.headers.get("retry-after", "")
    more = " Redirects are not followed, so add the channel again with the final URL." if 300 <= status < 400 else ""
    return UndeliveredError(
        f"The server answered {status}.{more}",
        final=status == httpx.codes.GONE,
        wait_seconds=int(wait) if wait.isascii() and wait.isdigit() and len(wait) < 10 else 0,
    )


def _cause(error: BaseException) -> str:
    """The library's own words may quote the URL."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        return "The server's certificate is not trusted. Name its authority in the service's SSL_CERT_FILE."
    return f"The server could not be reached ({type(error).__name__})."
