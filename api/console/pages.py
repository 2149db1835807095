"""Routes."""

from starlette.responses import PlainTextResponse
from starlette.routing import BaseRoute, Route

from api.backend import Backend


def routes(backend: Backend) -> list[BaseRoute]:
    return [Route("/", PlainTextResponse("You are signed in to Harmonic.\n"))]
