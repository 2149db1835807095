"""A check in a worktree imports the worktree's code, though the environment was installed from the checkout."""

import subprocess
import venv

import pytest

from adapters.editable import redirected


@pytest.fixture
def places(tmp_path):
    for place in ("checkout", "worktree"):
        (tmp_path / place / "src/shop").mkdir(parents=True)
        (tmp_path / place / "src/shop/__init__.py").write_text(f"print({place!r})")
    venv.create(tmp_path / "env", symlinks=True)
    return tmp_path / "checkout", tmp_path / "worktree", next(tmp_path.glob("env/lib/*/site-packages"))


def imported(env, worktree):
    return subprocess.run(["python", "-c", "import shop"], env=env, cwd=worktree, capture_output=True, text=True).stdout


def test_a_folder_named_by_a_pth_file_is_taken_from_the_worktree(places, tmp_path):
    checkout, worktree, packages = places
    (packages / "shop.pth").write_text(f"{checkout}/src\n")
    env = {"PATH": str(tmp_path / "env/bin")}
    assert imported(env, worktree) == "checkout\n"
    assert imported(env | redirected(env, "python", checkout, worktree), worktree) == "worktree\n"
    assert redirected(env, "python", checkout, checkout) == {}


def test_a_package_mapped_by_setuptools_goes_ahead_of_the_path_that_was_set(places, tmp_path):
    checkout, worktree, packages = places
    (packages / "__editable___shop_1_finder.py").write_text(f"MAPPING = {{'shop': '{checkout}/src/shop'}}")
    added = redirected({"PYTHONPATH": "/mine"}, str(tmp_path / "env/bin/pytest"), checkout, worktree)
    assert added == {"PYTHONPATH": f"{worktree}/src:/mine"}


def test_other_projects_editable_installs_are_left_alone(places, tmp_path):
    checkout, worktree, packages = places
    (packages / "other.pth").write_text(f"{tmp_path}/other\nimport os\n")
    assert redirected({"PATH": str(tmp_path / "env/bin")}, "pytest", checkout, worktree) == {}
