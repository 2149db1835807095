"""A check in a worktree imports the worktree's code, though the environment was installed from the checkout."""

import os
import subprocess
import venv

import pytest

from adapters.editable import redirected
from tests.support.repo import Repo


@pytest.fixture
def places(tmp_path):
    repo = Repo.create(tmp_path / "checkout", {"src/shop/__init__.py": "print('checkout')"})
    repo.git("worktree", "add", "-q", "../worktree")
    repo.write("../worktree/src/shop/__init__.py", "print('worktree')")
    venv.create(tmp_path / "env", symlinks=True)
    return tmp_path / "checkout", tmp_path / "worktree", next(tmp_path.glob("env/lib/*/site-packages"))


def imported(env, worktree):
    return subprocess.run(["python", "-c", "import shop"], env=env, cwd=worktree, capture_output=True, text=True).stdout


def test_a_folder_named_by_a_pth_file_is_taken_from_the_worktree(places, tmp_path):
    checkout, worktree, packages = places
    (packages / "shop.pth").write_text(f"{checkout}/src\n")
    env = {"PATH": str(tmp_path / "env/bin")}
    assert imported(env, worktree) == "checkout\n"
    assert imported(env | redirected(env, "python", worktree), worktree) == "worktree\n"
    assert redirected(env, "python", checkout) == {}


def test_a_package_mapped_by_setuptools_goes_ahead_of_the_path_that_was_set(places, tmp_path):
    checkout, worktree, packages = places
    (packages / "__editable___shop_1_finder.py").write_text(f"MAPPING = {{'shop': '{checkout}/src/shop'}}")
    added = redirected({"PYTHONPATH": "/mine"}, str(tmp_path / "env/bin/pytest"), worktree)
    assert added == {"PYTHONPATH": f"{worktree}/src:/mine"}


def test_other_projects_editable_installs_are_left_alone(places, tmp_path):
    _, worktree, packages = places
    (packages / "other.pth").write_text(f"{tmp_path}/other\nimport os\n")
    assert redirected({"PATH": str(tmp_path / "env/bin")}, "pytest", worktree) == {}


def test_work_that_breaks_an_editable_package_does_not_pass_on_the_operators_copy(service, places, tmp_path):
    checkout, _, packages = places
    (packages / "shop.pth").write_text(f"{checkout}/src\n")
    workspace = service.workspace(Repo(checkout))
    workspace.set("attempts.max", 1)
    workspace.check("python -c 'import shop'", env={"PATH": f"{tmp_path / 'env/bin'}:{os.defpath}"})
    task = workspace.task("commit('src/shop/__init__.py', 'raise SystemExit(7)')")
    assert "exit code 7" in task.ends("ESCALATED")["waitingOn"]
