"""Signing a browser in."""

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from api.access import SESSION_SECONDS, Access
from api.guard import cookie_name, refusal


def routes(access: Access) -> list[Route]:
    async def sign_in(request: Request) -> Response:
        if not access.spend_link_code(request.query_params.get("code", "")):
            return refusal(401, "UNAUTHENTICATED", "This link was used, or is too old. Run `harmonic open` again.")
        response = RedirectResponse("/", 303, {"Cache-Control": "no-store"})
        secure = request.url.scheme == "https"
        response.set_cookie(cookie_name(request), access.new_cookie(), SESSION_SECONDS, secure=secure, httponly=True)
        return response

    async def session(request: Request) -> Response:
        caller = request.scope["caller"]
        return JSONResponse({"actor": caller.actor, "csrfToken": caller.csrf}, headers={"Cache-Control": "no-store"})

    return [Route("/sign-in", sign_in), Route("/session", session)]
