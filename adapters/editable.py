"""Python's editable installs, seen from a worktree.

After `pip install -e .`, an environment imports a package from the operator's checkout wherever it is run. A check
in a worktree would then test the operator's files instead of the agent's, and could pass work that it never saw.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path


def redirected(env: Mapping[str, str], program: str, checkout: Path, worktree: Path) -> dict[str, str]:
    """What to add to `env` so that `program` imports from `worktree` what it would from `checkout`. It blocks."""
    folders = [*env.get("PATH", "").split(os.pathsep), os.path.dirname(program)]  # noqa: PTH120 - "" for a bare name
    environments = [*(Path(folder).parent for folder in folders if folder.startswith("/")), checkout / ".venv"]
    roots = (root.resolve() for environment in dict.fromkeys(environments) for root in _import_roots(environment))
    twins = (worktree / root.relative_to(checkout) for root in roots if root.is_relative_to(checkout))
    first = [str(twin) for twin in dict.fromkeys(twins) if twin.is_dir()]
    if not first or worktree == checkout:
        return {}
    return {"PYTHONPATH": os.pathsep.join(filter(None, [*first, env.get("PYTHONPATH")]))}


def _import_roots(environment: Path) -> Iterator[Path]:
    """A .pth file names folders, one a line. For a flat layout, setuptools writes a module that maps each package."""
    for packages in environment.glob("lib/python*/*-packages"):
        for listing in packages.glob("*.pth"):
            yield from (Path(line) for line in _read(listing).splitlines() if line.startswith("/"))
        for finder in packages.glob("__editable___*_finder.py"):
            mapped = re.findall(r"'\w+': '(/[^']*)'", _read(finder))
            yield from (Path(package).parent for package in mapped)


def _read(file: Path) -> str:
    return os.fsdecode(file.read_bytes()) if os.access(file, os.R_OK) else ""
