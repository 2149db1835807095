"""A small REST client. The credential goes to one origin only, and never into an error."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast
from urllib.parse import urlencode, urljoin, urlsplit

import msgspec

from adapters.hosted.reply import Reply
from domain.errors import HarmonicError, NeedsOperatorError, UnavailableError

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")
Params = Mapping[str, str | int]

SHORT_WAIT_SECONDS = 5
CACHE_BYTES = 32 << 20
MAX_PAGES = 2000
_LOGIN_SECONDS = 300
_MAX_TRIES = 6


@dataclass(frozen=True)
class Access:
    """Where an API is, such as `https://host/api/v1`, and how to sign in. `scheme` precedes the token in `header`."""

    url: str
    token: str = field(repr=False)
    scheme: str = "Bearer"
    header: str = "Authorization"


class _Page(NamedTuple):
    etag: str
    value: Any
    next: str | None
    size: int


class Client:
    """Keep one for as long as its settings hold, since it remembers ETags and rate limits.

    `name` starts each error, and `fix` ends those about the credential. A path is relative to the API's URL and
    already quoted. A status that is neither a success nor in `allow` raises.
    """

    def __init__(
        self,
        name: str,
        login: Access | Callable[[], Awaitable[Access]],
        *,
        fix: str,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        self.name, self.fix = name, fix
        self._login, self._timeout = login, timeout
        self._headers = {"Accept": "application/json", "User-Agent": "Harmonic", **(headers or {})}
        self._opening = asyncio.Lock()
        self._http: httpx.AsyncClient | None = None
        self._access: Access | None = None
        self._access_until = self._limited_until = 0.0
        self._cache: OrderedDict[tuple[str, object], _Page] = OrderedDict()
        self._cached_bytes = 0

    async def get(self, path: str, shape: type[T], params: Params | None = None) -> T:
        """A conditional request. The value may be handed out again, so do not change it."""
        page = await self._page(_with(path, params), shape, ())
        return cast(T, page.value)

    async def find(self, path: str, shape: type[T], params: Params | None = None) -> T | None:
        """Like `get`, with None for 404 and 410. A 404 may also mean that the account has lost its access."""
        page = await self._page(_with(path, params), shape, (404, 410))
        return cast(T | None, page.value)

    async def pages(self, path: str, item: type[T], params: Params | None = None) -> list[T]:
        """Every item of a list that pages by Link, or an error."""
        items: list[T] = []
        full = int((params or {}).get("per_page", 1))
        link: str | None = _with(path, params)
        for _ in range(MAX_PAGES):
            if link is None:
                return items
            page = await self._page(link, list[item], ())  # type: ignore[valid-type]
            if page.next is None and len(page.value) >= full:
                self._forget((link, list[item]))  # type: ignore[valid-type]  # A 304 would hide a new page after it.
            items += page.value
            link = page.next
        raise NeedsOperatorError(f"{self.name} lists more than {MAX_PAGES} pages for {path}, which is too many.")

    async def send(
        self,
        method: str,
        path: str,
        json: object = None,
        *,
        params: Params | None = None,
        allow: Collection[int] = (),
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """It is sent again only when the service has said that it did not act on it."""
        target, renewed = _with(path, params), False
        for _ in range(_MAX_TRIES):
            await self._respect_limit()
            access = await self._open()
            url = self._within(access, target)
            reply = await self._exchange(access, method, url, json, headers or {})
            if (wait := reply.rate_limit(time.time())) is not None:
                self._limited_until = time.time() + wait
            elif reply.status < 300 or reply.status in allow:
                return reply
            elif reply.status == 401 and not renewed and callable(self._login):
                self._access_until, renewed = 0, True
            elif reply.status in ((301, 302, 307, 308) if method == "GET" else (307, 308)):
                target = urljoin(url, reply.headers.get("location", ""))
            else:
                raise self.error(reply, f"{method} {urlsplit(url).path}")
        raise UnavailableError(f"{self.name} keeps putting off or redirecting requests. Harmonic will try again.")

    def error(self, reply: Reply, request: str) -> HarmonicError:
        said = f"{reply.status}: {reply.message.rstrip('.')}" if reply.message else str(reply.status)
        if reply.status >= 500 or reply.status in (408, 423):
            return UnavailableError(f"{self.name} failed on {request} ({said}). Harmonic will try again.")
        if reply.status == 401:
            return NeedsOperatorError(f"{self.name} did not accept the login ({said}). {self.fix}")
        advice = "Check the name, and what the account may do." if reply.status in (403, 404) else "Check the settings."
        return NeedsOperatorError(f"{self.name} refused {request} ({said}). {advice}")

    async def close(self) -> None:
        if self._http:
            http, self._http = self._http, None
            await http.aclose()

    async def _page(self, link: str, shape: object, absent: Collection[int]) -> _Page:
        key = (link, shape)
        known = self._cache.get(key)
        headers = {"If-None-Match": known.etag} if known else {}
        reply = await self.send("GET", link, allow=(*absent, 304) if known else absent, headers=headers)
        self._forget(key)
        if reply.status in absent:
            return _Page("", None, None, 0)
        if known and reply.status == 304:
            page = known._replace(next=reply.next or known.next)
        else:
            value: Any = reply.read(cast(type, shape))
            page = _Page(reply.headers.get("etag", ""), value, reply.next, 500 + len(msgspec.msgpack.encode(value)))
        if page.etag:
            self._cache[key] = page
            self._cached_bytes += page.size
            while self._cached_bytes > CACHE_BYTES:
                self._forget(next(iter(self._cache)))
        return page

    def _forget(self, key: tuple[str, object]) -> None:
        if page := self._cache.pop(key, None):
            self._cached_bytes -= page.size

    async def _respect_limit(self) -> None:
        wait = self._limited_until - time.time()
        if wait > SHORT_WAIT_SECONDS:
            until = time.strftime("%H:%M:%S UTC", time.gmtime(math.ceil(self._limited_until)))
            raise UnavailableError(f"{self.name} has reached its rate limit. Harmonic will try again after {until}.")
        if wait > 0:
            await asyncio.sleep(wait)

    async def _open(self) -> Access:
        async with self._opening:
            if self._access is None or time.monotonic() >= self._access_until:
                access = await self._login() if callable(self._login) else self._login
                if not (access.token.isascii() and access.token.isprintable() and access.token.strip()):
                    raise NeedsOperatorError(f"The token for {self.name} is empty or has odd characters. {self.fix}")
                self._access, self._access_until = access, time.monotonic() + _LOGIN_SECONDS
            self._http = self._http or await asyncio.to_thread(_connect)
            return self._access

    def _within(self, access: Access, target: str) -> str:
        url = urljoin(access.url.rstrip("/") + "/", target.lstrip("/"))
        if (origin := _origin(url)) != _origin(access.url):
            raise NeedsOperatorError(f"{self.name} points to {origin}, where its token is not sent. Check its URL.")
        return url

    async def _exchange(self, access: Access, method: str, url: str, json: object, more: Mapping[str, str]) -> Reply:
        import httpx

        assert self._http
        token = access.token.strip()
        headers = {**self._headers, **more, access.header: f"{access.scheme} {token}".strip()}
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._http.request(method, url, json=json, headers=headers)
        except TimeoutError:
            raise UnavailableError(f"{self.name} did not answer in {self._timeout:g} s.") from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise NeedsOperatorError(f"The URL of {self.name} is not a web address. Correct it.") from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                fix = "Add its authority to this machine's store, or name it in SSL_CERT_FILE."
                raise NeedsOperatorError(f"The certificate of {self.name} is not trusted. {fix}") from None
            raise UnavailableError(f"{self.name} cannot be reached ({type(error).__name__}).") from None
        link = response.links.get("next", {}).get("url")
        following = urljoin(url, link) if link else None
        return Reply(self.name, response.status_code, response.headers, response.content, following, token)


def _connect() -> "httpx.AsyncClient":
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx

    trusted = httpx.create_ssl_context()
    trusted.load_default_certs()  # A company's own authority is in the machine's store, where gh and glab look.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))  # A session would outlive a revoked token.
    return httpx.AsyncClient(verify=trusted, timeout=None, cookies=no_cookies)


def _with(path: str, params: Params | None) -> str:
    return f"{path}?{urlencode(params)}" if params else path


def _origin(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}"
