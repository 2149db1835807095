"""How a setting is declared. Validation, inheritance, the API, the CLI and the docs all derive from this."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar, cast

import msgspec

from domain.errors import InvalidError
from domain.text import one_line

T = TypeVar("T")


class Level(StrEnum):
    DEFAULT = "default"
    GLOBAL = "global"
    WORKSPACE = "workspace"
    TASK = "task"


GLOBAL_ONLY = (Level.GLOBAL,)
PER_WORKSPACE = (Level.GLOBAL, Level.WORKSPACE)
PER_TASK = (Level.GLOBAL, Level.WORKSPACE, Level.TASK)


@dataclass(frozen=True)
class Setting(Generic[T]):
    """`type` is a msgspec type. A lower level replaces a higher one, unless the setting is an `overlay`."""

    key: str
    type: Any
    default: T
    levels: tuple[Level, ...]
    help: str
    overlay: bool = False
    vet: Callable[[Any, Any], object] | None = None
    """Given the Scope and a value of the right type, raises InvalidError if the value is wrong all the same."""

    def read(self, stored: object) -> T:
        try:
            return cast(T, msgspec.convert(stored, self.type))
        except msgspec.ValidationError as error:
            choices = self.schema().get("enum")
            problem = f"choose one of {', '.join(sorted(choices))}" if choices else error
            raise InvalidError(f"{self.key} cannot be {one_line(repr(stored), 60)}: {problem}.") from None

    def parse(self, typed: str) -> T:
        """A value as a person types it: JSON if that fits the setting, otherwise bare text."""
        try:
            value = msgspec.json.decode(typed)
        except (msgspec.DecodeError, UnicodeEncodeError) as error:
            if typed.lstrip().startswith(("[", "{")) and not self._takes(typed):
                raise InvalidError(f"{self.key} takes JSON, and this cannot be read: {error}.") from None
            return self.read(typed)
        try:
            return self.read(value)
        except InvalidError:
            if isinstance(value, list | dict) or not self._takes(typed):
                raise
            return self.read(typed)

    def _takes(self, value: object) -> bool:
        try:
            self.read(value)
        except InvalidError:
            return False
        return True

    def schema(self) -> dict[str, Any]:
        return msgspec.json.schema(self.type)


def stored(value: object) -> Any:
    """A value as it comes back from the log."""
    return msgspec.json.decode(msgspec.json.encode(value))
