"""Settings as seen from one place: the instance, a Workspace, or a Task in a Workspace."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import msgspec

from domain.errors import InvalidError, NeedsOperatorError, unknown
from domain.setup.harness import BUILT_IN, NONE_INSTALLED, Harness
from domain.setup.overlay import Inherited, overlay
from domain.setup.setting import Level, Setting, T, stored
from domain.setup.settings import BASE_BRANCH, HARNESS, HARNESSES
from domain.setup.state import Setup, Workspace

Installed = Callable[[Harness], bool]

_PLACES = {Level.GLOBAL: "globally", Level.WORKSPACE: "on a Workspace", Level.TASK: "on a Task"}


class Scope:
    def __init__(self, setup: Setup, workspace: str | None = None, pins: Mapping[str, Any] | None = None) -> None:
        self.setup = setup
        self._workspace = workspace
        self._layers: list[tuple[Level, Mapping[str, Any]]] = [(Level.GLOBAL, setup.settings)]
        if workspace is not None:
            self._layers.append((Level.WORKSPACE, setup.workspace(workspace).settings))
        if pins is not None:
            self._layers.append((Level.TASK, pins))

    def __getitem__(self, setting: Setting[T]) -> T:
        return self._resolve(setting, self._layers)

    def inherited(self, setting: Setting[T]) -> T:
        """What a reset at this level would leave."""
        return self._resolve(setting, self._layers[:-1])

    def own(self, setting: Setting[T]) -> T | None:
        """What is set at this very level."""
        values = self._layers[-1][1]
        return setting.read(values[setting.key]) if setting.key in values else None

    def source(self, setting: Setting[Any]) -> Level:
        return next((level for level, values in self._layers[::-1] if setting.key in values), Level.DEFAULT)

    @property
    def level(self) -> Level:
        return self._layers[-1][0]

    @property
    def workspace(self) -> Workspace:
        return self.setup.workspace(self._workspace or "")

    @property
    def base_branch(self) -> str:
        return self[BASE_BRANCH] or self.workspace.branch

    @property
    def harnesses(self) -> dict[str, Harness]:
        added = self[HARNESSES]
        return added | {name: harness for name, harness in BUILT_IN.items() if name not in added}

    def harness(self, name: str) -> Harness:
        harnesses = self.harnesses
        if name not in harnesses:
            fix = f"Choose one of {', '.join(harnesses)}, or add it with `harmonic harness add`."
            raise unknown("Harness", name, harnesses, fix)
        return harnesses[name]

    def require_model(self, harness: str, model: str | None) -> None:
        """A Harness with no list of Models takes any."""
        models = self.harness(harness).models
        if model and models and model not in models:
            raise InvalidError(f"Harness {harness!r} has no Model {model!r}. Choose one of {', '.join(models)}.")

    def choose_harness(self, installed: Installed) -> str:
        """The Harness to run on. One that is named is never swapped for another."""
        if name := self[HARNESS]:
            harness = self.harness(name)
            if harness.needs_sign_in and not installed(harness):
                raise NeedsOperatorError(f"Harness {name!r} is not set up. Run `{harness.sign_in}`.")
            if not installed(harness):
                fix = f"Install it with `{harness.install}`." if harness.install else "Correct its command."
                raise NeedsOperatorError(f"Harness {name!r} needs {harness.command[0]}, which is missing. {fix}")
            return name
        if name := next((name for name, harness in self.harnesses.items() if installed(harness)), None):
            return name
        raise NeedsOperatorError(NONE_INSTALLED)

    def admit(self, setting: Setting[Any], value: object) -> Any:
        """The stored form of a value for this level, or a refusal."""
        if self.level not in setting.levels:
            places = " or ".join(_PLACES[level] for level in setting.levels)
            raise InvalidError(f"{setting.key} cannot be set {_PLACES[self.level]}. Set it {places}.")
        read = setting.read(msgspec.to_builtins(value))
        if setting.vet:
            setting.vet(self, read)
        if setting.overlay:
            self._admit_rows(setting, read)
        return stored(read)

    def _admit_rows(self, setting: Setting[Any], rows: tuple[Any, ...]) -> None:
        above = [row.name for row in self.inherited(setting)]
        seen: set[str] = set()
        for row in rows:
            if row.name in seen:
                raise InvalidError(f"{row.name!r} is in {setting.key} twice. Give each row its own name.")
            if isinstance(row, Inherited) and row.name not in above:
                raise unknown(f"inherited row of {setting.key}", row.name, above, "Add it globally first.")
            seen.add(row.name)

    @staticmethod
    def _resolve(setting: Setting[T], layers: list[tuple[Level, Mapping[str, Any]]]) -> T:
        value: Any = setting.default
        for _, values in layers:
            if setting.key in values:
                read: Any = setting.read(values[setting.key])
                value = overlay(value, read) if setting.overlay else read
        return cast(T, value)
