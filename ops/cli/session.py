"""The options that every command takes, and what follows from them."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from domain.errors import NotFoundError, UnavailableError
from ops.cli import terminal
from ops.client import Client
from ops.data_dir import DataDir

_RESTART_SECONDS = 30

InWorkspace = Annotated[str | None, Parameter(name=["--workspace", "-w"], help="A Workspace's name.")]


class UsageError(Exception):
    pass


@Parameter(name="*", group="Every command")
@dataclass(frozen=True, kw_only=True)
class Session:
    json: Annotated[bool, Parameter(help="Print JSON.")] = False
    data_dir: Annotated[Path | None, Parameter(help="Else HARMONIC_DATA_DIR, else ~/.harmonic.")] = None

    @cached_property
    def directory(self) -> DataDir:
        return DataDir(self.data_dir)

    @cached_property
    def client(self) -> Client:
        return Client.find(self.directory)

    def show(self, value: Any, text: str | Callable[[], str]) -> None:
        """`value` for a program, or `text` for a person."""
        if self.json:
            print(json.dumps(value), flush=True)
        elif shown := text() if callable(text) else text:
            print(shown if isinstance(shown, terminal.Styled) else terminal.safe(shown), flush=True)

    def reconnect(self) -> Client:
        """A client for the service once it is back, perhaps on another port."""
        deadline = time.monotonic() + _RESTART_SECONDS
        while True:
            time.sleep(0.2)
            try:
                (client := Client.find(self.directory)).ask("{ position }")
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
            else:
                return client

    def here(self) -> Any:
        """The Workspace of the current directory, if it is in one."""
        return self.client.ask("query($path: String!) { workspaceAt(path: $path) { name path } }", path=str(Path.cwd()))

    def workspace(self, name: str | None) -> str:
        if name is not None:
            return name
        if here := self.here():
            return str(here["name"])
        raise NotFoundError(
            "This directory is in no Workspace. Name one with --workspace, or `harmonic workspace add .`."
        )


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    if wrong := [text for text in given or () if "=" not in text]:
        raise UsageError(f"{option} takes NAME=VALUE, not {wrong[0]!r}.")
    return dict(text.split("=", 1) for text in given or ())
