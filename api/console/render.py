"""Turning a template into a page."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from api.backend import Backend
from api.console import formats
from domain.errors import HarmonicError, InvalidError, NotFoundError, UnavailableError
from domain.setup.scope import Scope
from domain.setup.settings import MASTER_SWITCH
from projections import inbox

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_STATUS = {InvalidError: 400, NotFoundError: 404, UnavailableError: 503}


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__)
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= formats.FILTERS
    templates.globals["url"] = url
    return templates


def url(path: str, /, **query: object) -> str:
    """Parameters that are None or empty are left out."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}".removesuffix("?")


def workspace_of(request: Request) -> str | None:
    """The Workspace that the page is narrowed to."""
    return request.query_params.get("workspace") or None


async def fragment(template: str, /, status: int = 200, **context: Any) -> Response:
    """A template with no shell around it. Filters may be slow, so this is done off the event loop."""
    html = await asyncio.to_thread(lambda: _templates().get_template(template).render(context))
    return HTMLResponse(html, status, HEADERS)


async def render(backend: Backend, request: Request, template: str, /, status: int = 200, **context: Any) -> Response:
    """A template that extends base.html."""
    setup = await backend.journal.setup()
    needs = 0
    if not backend.supervisor.health["views"].error:  # Operations must open, to show that very failure.
        async with backend.views.read() as db:
            needs = await inbox.count(db, None)
    shell = {
        "request": request,
        "caller": request.scope["caller"],
        "position": request.state.position,
        "workspace": chosen if (chosen := workspace_of(request)) in setup.workspaces else None,
        "workspaces": sorted(setup.workspaces),
        "master_switch": Scope(setup)[MASTER_SWITCH],
        "inbox_count": needs,
    }
    return await fragment(template, status, **shell | context)


def page(backend: Backend, path: str, view: Callable[[Backend, Request], Awaitable[Response]]) -> Route:
    """A route whose refusals are pages too."""

    async def show(request: Request) -> Response:
        request.state.position = backend.log.head  # Taken before anything is read, so the page misses no event.
        try:
            Scope(await backend.journal.setup(), workspace_of(request))
            return await view(backend, request)
        except HarmonicError as error:
            return await render(backend, request, "refused.html", _STATUS.get(type(error), 409), reason=str(error))

    return Route(path, show)
