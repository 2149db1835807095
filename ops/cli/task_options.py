"""The options that say how a Task runs. `run`, `task add` and `task edit` share them."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from ops.cli.session import pairs

Prompt = Annotated[str, Parameter(help="What to do. `-` reads it from standard input.")]


@Parameter(name="*", group="How it runs")
@dataclass(frozen=True, kw_only=True)
class TaskOptions:
    title: Annotated[str | None, Parameter(help="Unless given, the prompt's first line.")] = None
    harness: Annotated[str | None, Parameter(help="The agent to run.")] = None
    model: Annotated[str | None, Parameter(help="The Model to ask it for.")] = None
    isolation: Literal["worktree", "direct"] | None = None
    priority: Literal["high", "normal", "low"] | None = None
    base: Annotated[str | None, Parameter(help="The branch to start from and merge into.")] = None
    after: Annotated[list[int] | None, Parameter(help="A Task that must be done first. Repeat it for more.")] = None
    check: Annotated[list[str] | None, Parameter(help="A shell command that must pass, for this Task alone.")] = None
    best_of: Annotated[
        list[str] | None, Parameter(help="HARNESS or HARNESS:MODEL. Give two or more to run them side by side.")
    ] = None
    review: Annotated[bool, Parameter(help="Wait for a person to accept the work.")] = False
    pin: Annotated[list[str] | None, Parameter(name="--set", help="KEY=VALUE: pin another setting.")] = None

    def as_input(self) -> dict[str, Any]:
        settings = {key: _value(text) for key, text in pairs("--set", self.pin).items()}
        if self.review:
            settings["review.required"] = True
        if self.check:
            settings["checks"] = [_shell_check(n, line) for n, line in enumerate(self.check, 1)]
        return {
            "title": self.title,
            "harness": self.harness,
            "model": self.model,
            "isolation": self.isolation and self.isolation.upper(),
            "priority": self.priority and self.priority.upper(),
            "baseBranch": self.base,
            "blockers": self.after,
            "bestOf": self.best_of and [_pair(text) for text in self.best_of],
            "settings": settings,
        }


def read_prompt(prompt: str) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if prompt == "-" else prompt


def _pair(text: str) -> dict[str, str | None]:
    harness, _, model = text.partition(":")
    return {"harness": harness, "model": model or None}


def _value(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text


def _shell_check(number: int, line: str) -> dict[str, Any]:
    # The command means what it means in the caller's shell, which the service may not have been started from.
    local = {} if os.environ.get("HARMONIC_URL") else os.environ
    env = {name: local[name] for name in ("PATH", "VIRTUAL_ENV") if name in local}
    return {"kind": "command", "name": f"check-{number}", "command": ["sh", "-c", line], "env": env}
