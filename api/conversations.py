"""Routes."""

from starlette.routing import BaseRoute

from api.backend import Backend


def routes(backend: Backend) -> list[BaseRoute]:
    return []
