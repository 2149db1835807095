"""Downloading an Export."""

from collections.abc import Iterator
from typing import IO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from api.backend import Backend
from api.events import UNBUFFERED


def routes(backend: Backend) -> list[BaseRoute]:
    async def download(request: Request) -> Response:
        file, bundle = await backend.exports.download(request.path_params["task"])
        headers = {
            "Content-Disposition": f'attachment; filename="{bundle.name}"',
            "Content-Length": str(bundle.size),
            "Harmonic-Redactions": str(sum(bundle.redactions.values())),
            "Harmonic-Partial": str(bundle.partial).lower(),
        }
        return StreamingResponse(_chunks(file), media_type="application/gzip", headers=UNBUFFERED | headers)

    return [Route("/tasks/{task:int}/export", download)]


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(1 << 20):
            yield chunk
