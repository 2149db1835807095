import pytest

from adapters.archive import Folder

TOKEN = "ghp_" + "a1B2" * 9


@pytest.mark.parametrize("limit", range(200, 260, 7))
def test_a_preview_never_cuts_a_secret_in_two(tmp_path, limit):
    (tmp_path / "output").write_text(f"{TOKEN} " * 100)
    preview = Folder(tmp_path).preview("output", limit)
    assert len(preview.text) <= limit
    assert {word for word in preview.text.split() if set(word) <= set(TOKEN)} == {TOKEN}
