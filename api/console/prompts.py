"""The Prompts tab. Its cards and preview follow unsaved edits, so prompts.js draws those."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import ask
from api.console.render import page, render, workspace_of
from api.console.settings import tab_links
from api.console.settings_tabs import PROMPTS
from domain.setup.scope import Scope

_QUERY = "{ promptAnatomies { key name description conditions { key label switch default options { key label } } } }"


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, PROMPTS.path, _prompts)]


async def _prompts(backend: Backend, request: Request) -> Response:
    workspace = workspace_of(request)
    tabs = tab_links(Scope(await backend.journal.setup(), workspace), workspace)
    return await render(backend, request, "prompts.html", tab=PROMPTS, tabs=tabs, **await ask(backend, _QUERY))
