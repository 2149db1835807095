"""harmonic workspace"""

import re
import shlex
import sys
from pathlib import Path
from typing import Any

from cyclopts import App

from ops.cli import checks, terminal
from ops.cli.session import Session

app = App(name="workspace", help="The repositories that Harmonic works on.")

_FIELDS = "name path baseBranch"
_TEST_COMMANDS = (
    ("Makefile", r"^test\s*:", "make test"),
    ("package.json", r'"test"\s*:\s*"(?!echo \\"Error)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pytest.ini", "", "pytest"),
    ("pyproject.toml", "pytest", "pytest"),
    ("setup.cfg", "pytest", "pytest"),
    ("tox.ini", "", "tox"),
    ("gradlew", "", "./gradlew test"),
    ("pom.xml", "", "mvn test"),
    ("mix.exs", "", "mix test"),
)


@app.command
def add(path: Path, /, *, name: str | None = None, session: Session = Session()) -> None:
    """Add the repository that PATH is in. The branch that it has checked out becomes the base."""
    added = register(session, path, name)
    tests = detect_tests(Path(added["path"]))
    said = f"Added the Workspace {added['name']}. Work merges into {added['baseBranch']}."
    session.show(added | {"detectedCheck": tests}, said)
    if session.json:
        return
    if tests and sys.stdin.isatty() and input(f"Run `{tests}` before each merge? [Y/n] ").lower() in ("", "y", "yes"):
        checks.show(session, checks.put(session, {"name": "tests", "command": shlex.split(tests)}, added["name"]))
    else:
        found = f"Its tests seem to run with `{tests}`. To require them" if tests else "To require a check"
        print(f"{found}: harmonic check add tests --workspace {added['name']} -- {tests or 'COMMAND'}")


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show the Workspaces."""
    found = session.client.ask(f"{{ workspaces {{ {_FIELDS} }} }}")
    rows = [(w["name"], w["baseBranch"], w["path"]) for w in found]
    none = "There are no Workspaces. Add one with `harmonic workspace add PATH`."
    session.show(found, terminal.table(("WORKSPACE", "BASE", "PATH"), rows) if rows else none)


@app.command
def move(name: str, path: Path, /, *, session: Session = Session()) -> None:
    """Say where a Workspace's repository is now."""
    query = f"mutation($name: String!, $path: String!) {{ moveWorkspace(name: $name, path: $path) {{ {_FIELDS} }} }}"
    moved = session.client.ask(query, name=name, path=str(path.expanduser().absolute()))
    session.show(moved, f"The Workspace {name} is now at {moved['path']}.")


def register(session: Session, path: Path, name: str | None = None) -> Any:
    query = f"mutation($path: String!, $name: String) {{ addWorkspace(path: $path, name: $name) {{ {_FIELDS} }} }}"
    return session.client.ask(query, path=str(path.expanduser().absolute()), name=name)


def detect_tests(root: Path) -> str | None:
    for name, sign, command in _TEST_COMMANDS:
        if (root / name).is_file() and re.search(sign, (root / name).read_text("utf-8-sig", "replace"), re.MULTILINE):
            return command
    return None
