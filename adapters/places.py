"""The paths in a Harness's profile."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path


def places(pattern: str, env: Mapping[str, str], session: str = "") -> list[Path]:
    """The files that a path of a profile stands for, for an agent with this environment."""
    pattern = re.sub(r"\$\{(\w+)(?::-(.*?))?\}", lambda m: glob.escape(env.get(m[1], "")) or m[2] or "", pattern)
    if pattern.startswith("~"):
        pattern = glob.escape(env.get("HOME") or str(Path.home())) + pattern[1:]
    pattern = pattern.replace("{session}", session).replace("{short_session}", session[:8])
    return sorted(path for found in glob.glob(pattern) if (path := Path(found)).is_file())  # noqa: PTH207
