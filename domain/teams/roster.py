"""Which model serves an agent."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from domain.setup.scope import Scope
from domain.teams.definition import Agent
from domain.teams.settings import DEFAULT_MODEL, PROVIDERS, SHIPPED, Provider


def providers(scope: Scope) -> dict[str, Provider]:
    added = scope[PROVIDERS]
    return added | {name: provider for name, provider in SHIPPED.items() if name not in added}


@dataclass(frozen=True)
class Roster:
    """The providers that can be called now, having their key or needing none."""

    providers: Mapping[str, Provider]
    default: str | None

    @classmethod
    def of(cls, scope: Scope, keys: Collection[str]) -> "Roster":
        usable = {name: one for name, one in providers(scope).items() if one.key is None or one.key in keys}
        listed = (f"{name}/{one.models[0]}" for name, one in usable.items() if one.models)
        return cls(usable, scope[DEFAULT_MODEL] or next(listed, None))

    def serving(self, agent: Agent) -> str | None:
        """The first of its preferences that resolves."""
        asked = agent.preferences or ((self.default,) if self.default else ())
        return next((model for model in asked if self._resolves(model)), None)

    def carries_effort(self, model: str) -> bool:
        lane, _, name = model.partition("/")
        return any(fnmatchcase(name, pattern) for pattern in self.providers[lane].reasoning)

    def _resolves(self, model: str) -> bool:
        lane, _, name = model.partition("/")
        provider = self.providers.get(lane)
        return bool(provider and name and (not provider.models or name in provider.models))
