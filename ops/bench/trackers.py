"""Polling a tracker of 10,000 open issues: for the first time, and again when nothing has changed.

One in ten is ready for an agent and blocked by another. The Forgejo is a stand-in that answers at once, so the time is
Harmonic's own.
"""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ops.bench.measure import Figure, Timing, median, timed
from ops.demo.stage import Stage, make_repository, scripted_agent

ISSUES = 10_000
_PAGE = 50
_BODY = "The import fails on a file with a blank last line.\n\nIt should pass over that line.\n" * 6
_POLL = "mutation($w: String!) { pollTracker(workspace: $w) { problem } }"
_BOARD = "query($w: String!) { board(workspace: $w) { columns { state count } } }"


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    folder = make_repository(scratch / "files", {"README.md": "A shop.\n"})
    (folder / ".scratch").mkdir()
    for number in range(1, ISSUES + 1):
        label, body = _issue(number)
        (folder / f".scratch/{number:02}-issue.md").write_text(f"# Issue {number}\n\n**Status:** {label}\n\n{body}")
    with _forgejo() as url:
        forgejo = {"kind": "forgejo", "forgejo.baseUrl": url, "forgejo.repository": "acme/shop"}
        for name, settings in (("Forgejo", forgejo), ("Local Markdown", {"kind": "local-markdown"})):
            polls = [_polls(scratch / f"{name}-{run}", folder, settings) for run in range(runs)]
            first, again = median(poll[0] for poll in polls), median(poll[1] for poll in polls)
            yield Figure(f"First poll of {ISSUES:,} issues, {name}", _shown(first), "10 s", first.wall < 10)
            yield Figure("  again, unchanged", _shown(again))


def _polls(home: Path, repository: Path, settings: Mapping[str, str]) -> tuple[Timing, Timing]:
    home.mkdir()
    stage = Stage(home / "data", scripted_agent(home / "script.json", []))
    try:
        ask, workspace = stage.client.ask, stage.add_workspace(repository, ["true"])
        stage.set("autoRunner.enabled", False)
        ask(
            'mutation($w: String) { setSecret(name: "FORGEJO_TOKEN", value: "dummy", workspace: $w) { name } }',
            w=workspace,
        )
        setting = (
            "mutation($k: String!, $v: JSON, $w: String) { setSetting(key: $k, value: $v, workspace: $w) { key } }"
        )
        for key, value in settings.items():
            ask(setting, k=f"tracker.{key}", v=value, w=workspace)
        with timed() as first:
            ask(setting, k="tracker.enabled", v=True, w=workspace)
            while not ask("query($w: String!) { polling(workspace: $w) { lastPolledAt } }", w=workspace)[
                "lastPolledAt"
            ]:
                time.sleep(0.05)
            counts = {column["state"]: column["count"] for column in ask(_BOARD, w=workspace)["columns"]}
        assert (counts["READY"], counts["DRAFT"]) == (ISSUES // 10, ISSUES - ISSUES // 10), counts
        with timed() as again:
            ask(_POLL, w=workspace)
        return first, again
    finally:
        stage.stop()


def _issue(number: int) -> tuple[str, str]:
    return ("needs-triage", _BODY) if number % 10 else ("ready-for-agent", f"{_BODY}\nBlocked by #{number - 1}")


def _shown(timing: Timing) -> str:
    return f"{timing.wall:.1f} s ({timing.cpu:.1f} s of CPU)"


@contextmanager
def _forgejo() -> Iterator[str]:
    rows = [
        {"id": number, "number": number, "title": f"Issue {number}", "body": body, "labels": [{"name": label}]}
        | {"state": "open", "updated_at": "2020-01-01T00:00:00Z", "html_url": f"/acme/shop/issues/{number}"}
        for number in range(ISSUES, 0, -1)
        for label, body in [_issue(number)]
    ]
    pages = [json.dumps(rows[start : start + _PAGE]).encode() for start in range(0, ISSUES, _PAGE)]

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            url, body = urlsplit(self.path), b"[]"
            if url.path.endswith("/issues"):
                body = pages[int(parse_qs(url.query)["page"][0]) - 1]
            elif url.path.endswith("/shop"):
                body = b'{"full_name": "acme/shop"}'
            self.send_response(200)
            self.send_header("X-Total-Count", str(ISSUES))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
