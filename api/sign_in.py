"""Signing a browser in and out."""

import re
from urllib.parse import parse_qsl

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from api.access import SESSION_SECONDS, Access
from api.guard import LOGIN, NO_STORE, cookie_name, refusal, to_login
from domain.access.throttle import ThrottledError
from domain.errors import InvalidError

_REASONS = {
    "wrong": "That is not the password. Try again, or run `harmonic open`.",
    "unset": "There is no password. Run `harmonic open`, or set one with `harmonic password set`.",
}


class _Typed(msgspec.Struct):
    password: str
    next: str = "/"

    @property
    def page(self) -> str:
        """Always one of ours. To a browser, `//host` and `/\\host` are other sites."""
        return self.next if re.fullmatch(r"/(?![/\\])[^\x00-\x1f]*", self.next) else "/"


def routes(access: Access) -> list[Route]:
    def signed_in(request: Request, response: Response) -> Response:
        secure = request.url.scheme == "https"
        response.set_cookie(cookie_name(request), access.new_cookie(), SESSION_SECONDS, secure=secure, httponly=True)
        return response

    async def by_link(request: Request) -> Response:
        if not access.spend_link_code(request.query_params.get("code", "")):
            return refusal(401, "UNAUTHENTICATED", "This link was used, or is too old. Run `harmonic open` again.")
        return signed_in(request, RedirectResponse("/", 303, NO_STORE))

    async def by_password(request: Request) -> Response:
        """A form is answered with the page to go to, and JSON with JSON."""
        form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        typed = _read(await request.body(), form=form)
        try:
            right = access.credentials.has_password and await access.credentials.is_password(typed.password)
        except ThrottledError as error:
            if form:
                return to_login(typed.page, error="throttled", wait=error.seconds)
            refused = refusal(429, error.code, str(error))
            refused.headers["Retry-After"] = str(error.seconds)
            return refused
        if not right:
            why = "wrong" if access.credentials.has_password else "unset"
            return to_login(typed.page, error=why) if form else refusal(401, "UNAUTHENTICATED", _REASONS[why])
        if form:
            return signed_in(request, RedirectResponse(typed.page, 303, NO_STORE))
        return signed_in(request, JSONResponse({"next": typed.page}, headers=NO_STORE))

    async def sign_out(request: Request) -> Response:
        await access.sign_out(request.scope["caller"])
        response = JSONResponse({"next": LOGIN}, headers=NO_STORE)
        response.delete_cookie(cookie_name(request), httponly=True)
        return response

    async def session(request: Request) -> Response:
        caller = request.scope["caller"]
        about = {"actor": caller.actor, "readOnly": caller.read_only, "csrfToken": caller.csrf}
        return JSONResponse(about, headers=NO_STORE)

    return [
        Route("/sign-in", by_link),
        Route("/sign-in", by_password, methods=["POST"]),
        Route("/sign-out", sign_out, methods=["POST"]),
        Route("/session", session),
    ]


def _read(body: bytes, *, form: bool) -> _Typed:
    try:
        if form:
            return msgspec.convert(dict(parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=10)), _Typed)
        return msgspec.json.decode(body, type=_Typed)
    except (ValueError, msgspec.DecodeError):
        raise InvalidError('This is not a sign-in. Send {"password": "..."}, or a form with that field.') from None
