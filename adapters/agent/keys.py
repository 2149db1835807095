"""Keeping keys from commands, from the model and from the disk."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from adapters.models.errors import SHORTEST_KEY
from adapters.redaction import Redactor
from domain.agent.settings import HOSTED, Settings


class Keys:
    def __init__(self, env: Mapping[str, str], settings: Settings) -> None:
        names = {profile.api_key_env for profile in settings.models.values()} | {"HARMONIC_TOKEN"}
        names |= {profile["apiKeyEnv"] for profile in HOSTED.values()}
        self._values: list[str] = []
        self.add(value.strip() for name, value in env.items() if name in names)
        self.environment = {name: text for name, text in env.items() if name not in names and self.hide(text) == text}
        """For the programs that the agent starts."""

    def add(self, values: Iterable[str]) -> None:
        self._values += [value for value in values if len(value) >= SHORTEST_KEY]
        self._redactor: Redactor | None = None

    def hide(self, text: str) -> str:
        """Only our own keys. The model must see the rest of a file as it is, or it could not edit it."""
        for value in self._values:
            text = text.replace(value, "[redacted]")
        return text

    def redact(self, data: Any) -> Any:
        """Whatever looks like a secret, in any of the strings."""
        match data:
            case str():
                self._redactor = self._redactor or Redactor(values=self._values)
                return re.sub(r"\[REDACTED:[\w.-]+\]", "[redacted]", self._redactor.text(data))
            case dict():
                return {key: self.redact(value) for key, value in data.items()}
            case list() | tuple():
                return [self.redact(value) for value in data]
        return data
