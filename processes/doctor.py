"""Looking the machine over. It starts no agent and opens no credential: it only sees what is there."""

import asyncio
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from adapters.children import installed, sign_ins
from domain.setup.harness import Harness

OLDEST_GIT = (2, 31)
"""The first with `rev-parse --path-format`."""


@dataclass(frozen=True)
class Finding:
    subject: str
    status: str
    """`ok`; `absent` or `unsure`, which need not stop any work; or `broken`, which does."""
    detail: str
    fix: str | None = None
    installed: bool | None = None
    signed_in: bool | None = None


class Doctor:
    async def examine(self, harnesses: Mapping[str, Harness], default: str | None) -> list[Finding]:
        return await asyncio.to_thread(examine, harnesses, default)


def examine(harnesses: Mapping[str, Harness], default: str | None) -> list[Finding]:
    agents = [_agent(name, harness, name == default) for name, harness in harnesses.items()]
    if not any(agent.installed for agent in agents):
        fix = "Install one of these, or add any ACP agent with `harmonic harness add NAME -- COMMAND`."
        agents.append(Finding("agents", "broken", "none is installed", fix))
    return [_git(), *agents]


def _git() -> Finding:
    fix = f"Install git {'.'.join(map(str, OLDEST_GIT))} or later."
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, text=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return Finding("git", "broken", "not installed", fix, installed=False)
    version = tuple(map(int, re.findall(r"\d+", said)[:3]))
    detail = f"version {'.'.join(map(str, version))}"
    if version < OLDEST_GIT:
        return Finding("git", "broken", f"{detail} is too old", fix, installed=True)
    return Finding("git", "ok", detail, installed=True)


def _agent(name: str, harness: Harness, is_default: bool) -> Finding:
    if not installed(harness):
        fix = f"Run `{harness.install}`." if harness.install else f"Put {harness.command[0]} on the service's PATH."
        if is_default:
            return Finding(name, "broken", "is the default, and is not installed", fix, installed=False)
        return Finding(name, "absent", "not installed", fix, installed=False)
    if not (harness.sign_in_env or harness.sign_in_files):
        return Finding(name, "ok", "installed", installed=True)
    if signs := sign_ins(harness):
        return Finding(name, "ok", f"installed, signed in ({signs[0]})", installed=True, signed_in=True)
    ways = [f"run `{harness.sign_in}`"] if harness.sign_in else []
    ways += [f"start the service with {variable} set" for variable in harness.sign_in_env[:1]]
    fix = f"Unless its login is in the system's keychain, {' or '.join(ways) or 'sign in with its own command'}."
    return Finding(name, "unsure", "installed, no sign-in found", fix, installed=True, signed_in=False)
