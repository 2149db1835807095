"""Running the service until it is told to stop."""

import asyncio
import errno
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import uvicorn

from api import app
from api.access import Access
from domain.errors import NeedsOperatorError
from ops.data_dir import DataDir
from ops.wiring.service import service


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn would raise the signal again on its way out, before the rest has stopped.


def serve(
    data_dir: DataDir,
    host: str,
    port: int,
    database_url: str | None,
    hosts: Sequence[str],
    notify: str | None,
    ready: Callable[[str], None],
) -> None:
    if data_dir.inspect() and data_dir.held:
        raise data_dir.in_use()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # A commit runs in a thread, and by default waits 5 ms for the event loop at each of its steps.
    sys.setswitchinterval(0.0005)
    with _listen(host, port) as listener:
        asyncio.run(_serve(data_dir, listener, database_url, [host, *hosts], notify, ready))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        busy = getattr(error, "errno", None) == errno.EADDRINUSE
        fix = "Choose another port with --port or HARMONIC_PORT." if busy else "Check --host and --port."
        raise NeedsOperatorError(f"Cannot listen on {host}:{port} ({cause}). {fix}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _serve(
    data_dir: DataDir,
    listener: socket.socket,
    database_url: str | None,
    hosts: list[str],
    notify: str | None,
    ready: Callable[[str], None],
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with service(data_dir, database_url, url := _url(listener)) as backend:
        if notify:
            await backend.notifications.relay_to(notify)
        http = app.build(backend, Access(data_dir.secret(data_dir.token), backend), hosts)
        config = uvicorn.Config(
            http, lifespan="off", log_config=None, access_log=False, server_header=False, ws_max_size=app.MAX_BODY_BYTES
        )
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        serving.add_done_callback(lambda _: stop.set())
        gc.freeze()  # What is loaded by now stays, and need not be walked again.
        gc.enable()
        data_dir.announce(url)
        ready(url)
        await stop.wait()
        server.should_exit = True
        await asyncio.wait([serving], timeout=0.5)
        for connection in list(server.server_state.connections):  # Streams never end by themselves.
            connection.transport.abort()
        await serving


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
