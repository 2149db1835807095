from pathlib import Path

from ops.reference import pages

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reference_pages_are_current():
    stale = [name for name, text in pages().items() if (DOCS / name).read_text("utf-8") != text]
    assert not stale, "Run `make reference`."
