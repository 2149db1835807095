"""Python's editable installs, seen from a worktree.

After `pip install -e .`, an environment imports a package from the operator's checkout wherever it is run. A check
in a worktree would then test the operator's files instead of the agent's, and could pass work that it never saw.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path


def redirected(env: Mapping[str, str], program: str, worktree: Path) -> dict[str, str]:
    """What to add to `env` so that `program` imports from `worktree` what it would from another checkout. It blocks."""
    checkouts = _checkouts(worktree)
    folders = [*env.get("PATH", "").split(os.pathsep), str(Path(program).parent)]
    environments = [Path(folder).parent for folder in folders if folder.startswith("/")]
    environments += [checkout / ".venv" for checkout in checkouts]
    twins: list[str] = []
    for root in (root.resolve() for environment in dict.fromkeys(environments) for root in _import_roots(environment)):
        inside = next((place for place in (root, *root.parents) if place in checkouts), worktree)
        if inside != worktree and (twin := worktree / root.relative_to(inside)).is_dir():
            twins.append(str(twin))
    ahead = dict.fromkeys(filter(None, [*twins, env.get("PYTHONPATH")]))
    return {"PYTHONPATH": os.pathsep.join(ahead)} if twins else {}


def _checkouts(worktree: Path) -> list[Path]:
    """Every checkout of the repository, if this is a linked one. An agent may have installed from another Task's."""
    if not (link := _read(worktree / ".git").removeprefix("gitdir: ").rstrip("\n")):
        return []
    linked = (worktree / link).resolve().parent
    others = (file.parent / named for file in linked.glob("*/gitdir") if (named := _read(file).rstrip("\n")))
    return [linked.parent.parent, *(other.resolve().parent for other in others)]


def _import_roots(environment: Path) -> Iterator[Path]:
    """A .pth file names folders, one a line. For a flat layout, setuptools writes a module that maps each package."""
    for packages in environment.glob("lib/python*/*-packages"):
        for listing in packages.glob("*.pth"):
            yield from (Path(line) for line in _read(listing).splitlines() if line.startswith("/"))
        for finder in packages.glob("__editable___*_finder.py"):
            mapped = re.findall(r"'\w+': '(/[^']*)'", _read(finder))
            yield from (Path(package).parent for package in mapped)


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:  # Python skips a .pth file that it cannot read, and a worktree may go while we look.
        return ""
