"""The console: the board with many Tasks, and a long transcript in a real browser."""

import asyncio
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from playwright.sync_api import sync_playwright

from ops.bench.history import History
from ops.bench.measure import Figure
from ops.demo.stage import Stage, make_repository

TASKS = 10_000
UPDATES = 100_000

_TALKER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("talker.py")), str(UPDATES)]
_WATCH_FRAMES = """() => { window.gaps = []; let last;
    const tick = now => { gaps.push(now - (last ?? now)); last = now; requestAnimationFrame(tick) };
    requestAnimationFrame(tick) }"""
_SCROLL_BACK = """async box => {
    gaps.length = 0;
    for (let step = 0; step < 300; step++) { box.scrollTop -= 150; await new Promise(requestAnimationFrame) } }"""


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    stage = Stage(scratch / "data", _TALKER)
    try:
        shop = stage.add_workspace(make_repository(scratch / "shop", {"README.md": "A shop.\n"}), ["true"])
        stage.set("autoRunner.enabled", False)
        stage.set("attempts.max", 1)
        talking = stage.add_task(shop, "Talk.")
        yield from _transcript(stage, talking)
        history = History(stage)
        stage.stop()
        asyncio.run(history.add_open_tasks(TASKS))
        stage = Stage(scratch / "data", _TALKER)
        for name, address in (("Board page", "/"), ("  searched", "/?search=bug+77"), ("  100 cards", "/?state=ready")):
            p50 = statistics.median(_times(stage, address, 20 * runs))
            yield Figure(f"{name}, {TASKS:,} Tasks, p50", f"{p50:.1f} ms", "100 ms", p50 <= 100)
        yield Figure("Task page, p50", f"{statistics.median(_times(stage, f'/tasks/{talking}', 20 * runs)):.1f} ms")
    finally:
        stage.stop()


def _times(stage: Stage, address: str, count: int) -> Iterator[float]:
    headers = {"Authorization": f"Bearer {stage.data_dir.token.read_text().strip()}"}
    with closing(HTTPConnection(stage.running.url.removeprefix("http://"))) as connection:
        for _ in range(count):
            began = time.perf_counter()
            connection.request("GET", address, headers=headers)
            answer = connection.getresponse()
            assert b"</html>" in answer.read() and answer.status == 200
            yield 1000 * (time.perf_counter() - began)


def _transcript(stage: Stage, task: int) -> Iterator[Figure]:
    if not (chromium := shutil.which("chromium")):
        yield Figure("Transcript in a browser", "not run: chromium is not on PATH")
        return
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1440, "height": 1000})

        def frames(name: str) -> Figure:
            gaps = sorted(page.evaluate("gaps"))
            p95 = gaps[len(gaps) * 95 // 100]
            return Figure(name, f"{p95:.0f} ms (longest {gaps[-1]:.0f} ms)", "50 ms", p95 <= 50)

        all_shown = page.get_by_text(f"{UPDATES + 1:,} updates")  # The prompt is one more.
        page.goto(stage.client.ask("mutation { createSignInLink }"))
        page.goto(f"{stage.running.url}/tasks/{task}#transcript")
        page.evaluate(_WATCH_FRAMES)
        page.get_by_role("button", name="Run now").click()
        all_shown.wait_for()
        yield frames(f"Frame p95 while {UPDATES:,} updates stream in")
        began = time.perf_counter()
        page.reload()
        all_shown.wait_for()
        yield Figure("  opening that transcript", f"{time.perf_counter() - began:.2f} s")
        page.evaluate(_WATCH_FRAMES)
        page.locator("#transcript").evaluate(_SCROLL_BACK)
        yield frames("  frame p95 while scrolling back through it")
