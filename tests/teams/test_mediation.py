import asyncio
import shutil

import pytest

from adapters.residences.mediation import Copy, land


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree/docs").mkdir(parents=True)
    (tmp_path / "tree/docs/notes").write_text("old\n")
    return tmp_path / "tree"


def test_the_diff_of_a_refused_write_shows_nothing_from_outside_the_tree(tree, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "notes").write_text("private\n")
    copy = Copy(tree, tmp_path / "copy")
    shutil.rmtree(copy.path / "docs")
    (copy.path / "docs").symlink_to(outside)
    (tree / "docs/notes").write_text("moved\n")
    admitted, refused = copy.land()
    assert (admitted, len(refused)) == ([], 2) and "private" not in str(refused)


def test_making_a_file_executable_lands(tree, tmp_path):
    copy = Copy(tree, tmp_path / "copy")
    (copy.path / "docs/notes").chmod(0o755)
    copy.land()
    assert (tree / "docs/notes").stat().st_mode & 0o777 == 0o755


def test_a_cancelled_landing_ends_before_its_copy_is_removed(tree, tmp_path):
    for number in range(300):
        (tree / str(number)).write_text("x")
    copy = Copy(tree, tmp_path / "copy")
    (copy.path / "docs/notes").write_text("new\n")

    async def cancel_then_tidy():
        landing = asyncio.create_task(land([copy]))
        await asyncio.sleep(0)
        landing.cancel()
        await asyncio.wait([landing])
        shutil.rmtree(copy.path)
        return landing.cancelled()

    assert asyncio.run(cancel_then_tidy())
    assert len(list(tree.iterdir())) == 301 and (tree / "docs/notes").read_text() == "new\n"
