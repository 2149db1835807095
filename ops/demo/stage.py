"""A scratch repository, a scripted agent and a service of their own. The demo and the benchmarks play on it."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ops import background
from ops.client import Client
from ops.data_dir import DataDir

_OWN_CONFIG = {"user.name": "Scripted Agent", "user.email": "scripted@localhost", "commit.gpgSign": "false"}


def git(repository: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True, text=True).stdout


def make_repository(path: Path, files: Mapping[str, str]) -> Path:
    path.mkdir(parents=True)
    git(path, "init", "--quiet", "--initial-branch=main")
    for key, value in (_OWN_CONFIG | {"core.hooksPath": ".git/hooks", "gc.auto": "0"}).items():
        git(path, "config", key, value)
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    git(path, "add", "--all")
    git(path, "commit", "--quiet", "--message", "First commit")
    return path


def scripted_agent(script: Path, rules: list[dict[str, Any]]) -> list[str]:
    script.write_text(json.dumps(rules))
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py")), str(script)]


class Stage:
    """A running service whose default Harness is `agent`, so that it never looks for a real one."""

    def __init__(self, data_dir: Path, agent: list[str]) -> None:
        self.data_dir = DataDir(data_dir)
        self.running = background.start(self.data_dir, ["--port=0"], database_url="")
        self.client = Client(self.running.url, self.data_dir.token.read_text())
        self.client.ask('mutation($c: [String!]!) { addHarness(name: "scripted", command: $c) { name } }', c=agent)
        self.set("defaults.harness", "scripted")

    def stop(self) -> None:
        background.stop(self.data_dir)

    def set(self, key: str, value: object) -> None:
        self.client.ask("mutation($k: String!, $v: JSON) { setSetting(key: $k, value: $v) { key } }", k=key, v=value)

    def add_workspace(self, repository: Path, check: list[str]) -> str:
        name = self.client.ask("mutation($p: String!) { addWorkspace(path: $p) { name } }", p=str(repository))["name"]
        query = "mutation($c: CommandInput!, $w: String) { addCheck(check: $c, workspace: $w) { key } }"
        self.client.ask(query, c={"name": "tests", "command": check}, w=name)
        return str(name)

    def add_task(self, workspace: str, prompt: str, **more: object) -> int:
        query = "mutation($input: CreateTaskInput!) { createTask(input: $input) { id } }"
        return int(self.client.ask(query, input={"workspace": workspace, "prompt": prompt, **more})["id"])
