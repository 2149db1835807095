"""Reinstalling Harmonic, when the user asks."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import find_spec

from domain.errors import NeedsOperatorError, RefusedError

_NAME = "harmonic-fleet"


def origin(direct_url: str | None) -> str:
    """What to install, given the installer's record (PEP 610). An install from an index leaves none."""
    match json.loads(direct_url or "{}"):
        case {"url": url, "dir_info": {"editable": True}}:
            raise RefusedError(f"Harmonic runs from the checkout {url}. Update that with git, or set updateUrl.")
        case {"url": url, "vcs_info": {"vcs": vcs} as info}:
            return f"{vcs}+{url}" + (f"@{info['requested_revision']}" if "requested_revision" in info else "")
        case {"url": str(url)}:
            return url
    return _NAME


def update(url: str | None) -> str:
    source = url or origin(distribution(_NAME).read_text("direct_url.json"))
    if find_spec("pip"):
        install = [sys.executable, "-P", "-m", "pip", "install"]
    elif uv := shutil.which("uv"):
        install = [uv, "pip", "install", "--python", sys.executable]
    else:
        raise NeedsOperatorError("Neither pip nor uv is here. Update Harmonic with the tool that installed it.")
    # The first brings what it depends on. Alone, it would skip new code that has the same version number.
    for options in (["--upgrade"], ["--force-reinstall", "--no-deps"]):
        if subprocess.run([*install, "--quiet", *options, source], check=False).returncode:
            raise NeedsOperatorError("The installer failed, for the reason above. Check updateUrl.")
    return "Harmonic is updated. Restart the agent, and the service if it runs."
