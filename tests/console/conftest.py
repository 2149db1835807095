import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE

AXE = Path(__file__).parents[2] / ".tools/console/node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, and other tests start their own."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_console(browser):
    """Opens a page on a service. Anything left in `page.errors` fails the test."""
    pages = []

    def open_page(service, signed_in=True, **options):
        context = browser.new_context(base_url=service.url, **{"viewport": {"width": 1440, "height": 1000}} | options)
        context.set_default_timeout(PATIENCE * 1000)
        if signed_in:
            context.request.get(service.ask("mutation { createSignInLink }"), max_redirects=0)
        page = context.new_page()
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        pages.append(page)
        return page

    yield open_page
    errors = [error for page in pages for error in page.errors]
    for page in pages:
        page.context.close()
    assert not errors


@pytest.fixture
def page(open_console, service):
    return open_console(service)


@pytest.fixture
def accessible():
    """Fails on any serious or critical violation that axe finds in a page as it stands."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed. Run .ci/install-console")

    def check(page):
        page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text()} }} }}")
        found = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert not serious, [
            (one["id"], [(n["html"], n["failureSummary"]) for n in one["nodes"][:3]]) for one in serious
        ]

    return check
