"""A real service in a process of its own, and the ways a user talks to it."""

import itertools
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import httpx

from tests.support.waiting import PATIENCE, eventually

HARMONIC = [str(Path(sys.executable).with_name("harmonic"))]
AGENT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py"))]
AT_REST = ("DONE", "ESCALATED", "CANCELLED", "REVIEW", "PAUSED", "PROPOSED")
TASK = """id title state waitingOn branch worktree keptRefs mergeCommit verified harness model priority
    attempts { number outcome failure } files { name size sha256 }"""

_numbers = itertools.count(1)


class Refusal(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["extensions"]["code"]


class Service:
    def __init__(self, home, *options, env=None, data_dir=None, prefix=()):
        self.data_dir = data_dir or home / "data dir"
        self.scripts = home / "scripts"
        self.scripts.mkdir(parents=True, exist_ok=True)
        self.env = os.environ | {"HARMONIC_DATA_DIR": str(self.data_dir), "HARMONIC_PORT": "0"} | (env or {})
        self.log = home / "service.out"
        self._command = [*prefix, *HARMONIC, "serve", *options]
        self.process = None

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, env=self.env, stdout=subprocess.PIPE, stderr=log, cwd="/")
        assert b"is ready" in self.process.stdout.readline(), self.log.read_text()
        self.url = json.loads((self.data_dir / "service.json").read_text())["url"]
        self.token = (self.data_dir / "operator.token").read_text().strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)
        return self

    def with_scripted_agent(self):
        """Named as the default, so that no agent of this machine's is ever looked for."""
        self.add_harness("scripted", [*AGENT, str(self.scripts)])
        self.add_harness("able", [*AGENT, str(self.scripts), "--loads", "--steers"])
        self.set("defaults.harness", "scripted")
        return self

    def stop(self, how="terminate"):
        if self.process:
            getattr(self.process, how)()
            self.process.communicate(timeout=PATIENCE)
            self.process = None

    def restart(self, how="terminate"):
        self.stop(how)
        self.start()

    def ask(self, query, /, **variables):
        answer = self.http.post(
            "/graphql",
            content=json.dumps({"query": query, "variables": variables}),
            headers={"Content-Type": "application/json"},
        ).json()
        if answer.get("errors"):
            raise Refusal(answer["errors"][0])
        (value,) = answer["data"].values()
        return value

    def cli(self, *words, cwd="/", code=0, stdin=None, env=None):
        command = [*HARMONIC, *map(str, words)]
        done = subprocess.run(
            command,
            cwd=cwd,
            env=self.env | (env or {}),
            input=stdin or "",
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout if code == 0 else done.stderr or done.stdout

    def json(self, *words, **options):
        return json.loads(self.cli("--json", *words, **options))

    def set(self, key, value, workspace=None):
        query = "mutation($k: String!, $v: JSON, $w: String) { setSetting(key: $k, value: $v, workspace: $w) { key } }"
        self.ask(query, k=key, v=value, w=workspace)

    def add_harness(self, name, command, **profile):
        query = """mutation($n: String!, $c: [String!]!, $p: JSON) {
            addHarness(name: $n, command: $c, profile: $p) { name }
        }"""
        self.ask(query, n=name, c=command, p=profile)

    def workspace(self, repo):
        return Workspace(self, repo)

    def script(self, source):
        return Script(self.scripts, source)

    def gate(self):
        return Gate(self.scripts)


class Script:
    """What the agent does on each turn of one Task."""

    def __init__(self, folder, source, kind="script"):
        self.name = f"{kind}{next(_numbers)}"
        self._file = folder / f"{self.name}.py"
        self.rewrite(source)

    def rewrite(self, source):
        self._file.write_text(textwrap.dedent(source))

    def __str__(self):
        return f"Do what @{self.name} says"

    @property
    def turns(self):
        file = self._file.with_suffix(".turns")
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    @property
    def prompts(self):
        return [turn["prompt"] for turn in self.turns]


class Gate:
    """Holds agents at a line of their script. Put `{gate}` there, or `{gate.shell}` in a check."""

    def __init__(self, folder):
        self._folder, self._name = folder, f"gate{next(_numbers)}"

    def __str__(self):
        return f"gate({self._name!r})"

    @property
    def shell(self):
        stem = self._folder / self._name
        return f"echo $$ > '{stem}'.reached-$$; until [ -e '{stem}.open' ]; do sleep 0.02; done"

    @property
    def pids(self):
        return [int(text) for file in self._folder.glob(f"{self._name}.reached-*") if (text := file.read_text())]

    def reached(self, by=1):
        eventually(lambda: len(self.pids) >= by, f"{by} at the gate")
        return self.pids

    def open(self):
        (self._folder / f"{self._name}.open").touch()


class Workspace:
    def __init__(self, service, repo):
        self.service, self.repo = service, repo
        self.name = service.ask("mutation($p: String!) { addWorkspace(path: $p) { name } }", p=str(repo.path))["name"]

    def set(self, key, value):
        self.service.set(key, value, self.name)

    def check(self, line, name="tests", **more):
        query = "mutation($c: CommandInput!, $w: String) { addCheck(check: $c, workspace: $w) { key } }"
        self.service.ask(query, c={"name": name, "command": ["sh", "-c", line], **more}, w=self.name)

    def critic(self, source, name="reviewer", **more):
        script = Script(self.service.scripts, source, "critic")
        query = "mutation($c: CriticInput!, $w: String) { addCritic(critic: $c, workspace: $w) { key } }"
        self.service.ask(query, c={"name": name, "harness": "scripted", "prompt": str(script), **more}, w=self.name)
        return script

    def task(self, source="", **fields):
        script = self.service.script(source)
        query = "mutation($input: CreateTaskInput!) { createTask(input: $input) { id } }"
        created = self.service.ask(query, input={"workspace": self.name, "prompt": str(script), **fields})
        return Task(self.service, created["id"], script)


class Task:
    def __init__(self, service, task_id, script=None):
        self.service, self.id, self.script = service, task_id, script

    def get(self, fields=TASK):
        return self.service.ask(f"{{ task(id: {self.id}) {{ {fields} }} }}")

    def __getitem__(self, field):
        return self.get()[field]

    def send(self, mutation, arguments=""):
        return self.service.ask(f"mutation {{ {mutation}(id: {self.id} {arguments}) {{ id state waitingOn }} }}")

    @property
    def story(self):
        return [row["text"] for row in self.get("timeline(first: 1000) { nodes { text } }")["timeline"]["nodes"]]

    @property
    def outcomes(self):
        return [attempt["outcome"] for attempt in self["attempts"]]

    def told(self, text):
        return any(text in row for row in self.story)

    def until(self, test):
        return eventually(lambda: test(task := self.get()) and task, lambda: f"Task {self.id}: {self.story}")

    def ends(self, state="DONE"):
        task = self.until(lambda task: task["state"] in AT_REST)
        assert task["state"] == state, "\n".join(self.story)
        return task

    def waits_for(self, text):
        return self.until(lambda task: text in (task["waitingOn"] or ""))

    def file(self, ending):
        """The last complete Archive file whose name ends so."""
        name = [file["name"] for file in self["files"] if file["name"].endswith(ending)][-1]
        return self.service.http.get(f"/tasks/{self.id}/files/{name}").raise_for_status().content
