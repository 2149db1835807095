"""The agent's home: its settings, and the little that it remembers. Several agents may share one at a time."""

import fcntl
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from domain.agent.settings import Settings, from_variables, merged, settings_from
from domain.errors import InvalidError

SHARED, LOCAL = "settings.json", "settings.local.json"


class Home:
    def __init__(self, env: Mapping[str, str], options: Mapping[str, Any] | None = None) -> None:
        self.env = env
        self.options = dict(options or {})
        """Settings from the command line, which win over all others."""
        self.path = Path(env.get("HARNESS_HOME") or "~/.harmonic-agent").expanduser()
        if not self.path.is_absolute():  # It would be found in whichever repository the agent works on.
            raise InvalidError(f"HARNESS_HOME is the relative path {self.path}. Give it in full.")

    def settings(self, **over: Any) -> Settings:
        files = {str(self.path / name): self.read(name) for name in (SHARED, LOCAL)}
        return settings_from(files | from_variables(self.env) | {"The command": self.options | over})

    def save(self, **settings: Any) -> None:
        self.settings(**settings)
        with self.changing(LOCAL) as local:
            local |= merged(local, settings)

    def read(self, name: str) -> dict[str, Any]:
        path = self.path / name
        try:
            data = json.loads(path.read_bytes() or b"{}")
        except FileNotFoundError:
            return {}
        except json.JSONDecodeError as error:
            raise InvalidError(f"{path}, line {error.lineno}, is not JSON ({error.msg}). Correct it.") from None
        except UnicodeDecodeError:
            raise InvalidError(f"{path} is not UTF-8. Save it as that.") from None
        if not isinstance(data, dict):
            raise InvalidError(f"{path} does not hold a JSON object. Put its keys between braces.")
        return data

    def folder(self, name: str) -> Path:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.path / "data").mkdir(mode=0o700, exist_ok=True)
        (self.path / name).mkdir(exist_ok=True)
        return self.path / name

    @contextmanager
    def changing(self, name: str) -> Iterator[dict[str, Any]]:
        """One agent at a time, and whole or not at all. Do not await inside."""
        with (self.folder("data") / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield (data := self.read(name))
            path = (self.path / name).resolve()
            draft = path.with_name(f".{path.name}.new")
            draft.write_text(json.dumps(data, indent=2, ensure_ascii=False) + "\n", "utf-8")
            draft.replace(path)
