import json
import os
import subprocess
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.service import HARMONIC


@pytest.fixture
def kept_demo(tmp_path):
    try:
        command, env = [*HARMONIC, "--json", "demo", "--keep"], os.environ | {"TMPDIR": str(tmp_path)}
        yield SimpleNamespace(**json.loads(subprocess.check_output(command, env=env, timeout=150)))
    finally:
        for data_dir in tmp_path.glob("harmonic-demo-*/data"):
            subprocess.run([*HARMONIC, "stop", "--data-dir", data_dir], check=True)


def test_the_kept_demo_opens_on_a_board_with_every_lane_in_use(kept_demo, open_console):
    page = open_console(kept_demo, signed_in=False)
    page.goto(kept_demo.signIn)
    expect(page.locator(".lane .count")).to_have_text(["4", "4", "5", "4", "11"])
    expect(page.locator("#lane-done .card").first).to_contain_text("$0.")
    assert all("scripted" in text or "best of" in text for text in page.locator(".card").all_inner_texts())
    page.locator("#lane-working .card").first.click()
    expect(page.locator("#transcript .thought")).to_be_visible()
