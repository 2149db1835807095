"""Settings as one level sees them."""

from typing import Any

import strawberry

from api.graphql.context import Info, Json
from domain.log import within
from domain.setup import setting
from domain.setup.catalog import SETTINGS
from domain.setup.scope import Scope
from domain.setup.setting import Level, stored
from domain.setup.state import Setup
from projections import past

strawberry.enum(Level, name="SettingLevel")


@strawberry.type
class Setting:
    declared: strawberry.Private[setting.Setting[Any]]
    scope: strawberry.Private[Scope]
    key: str
    help: str
    levels: list[Level] = strawberry.field(description="Where it can be set.")
    source: Level = strawberry.field(description="Where the value in force comes from.")

    @strawberry.field(description="The value in force.")
    def value(self) -> Json | None:
        return Json(stored(self.scope[self.declared]))

    @strawberry.field(description="What a reset at this level would leave.")
    def inherited(self) -> Json | None:
        return Json(stored(self.scope.inherited(self.declared)))

    @strawberry.field(description="What is set at this very level, if anything.")
    def own(self) -> Json | None:
        return Json(stored(self.scope.own(self.declared)))

    @strawberry.field(description="The JSON Schema of its values.")
    def schema(self) -> Json:
        return Json(self.declared.schema())

    @classmethod
    def of(cls, scope: Scope, declared: setting.Setting[Any]) -> "Setting":
        return cls(
            declared=declared,
            scope=scope,
            key=declared.key,
            help=declared.help,
            levels=list(declared.levels),
            source=scope.source(declared),
        )


async def setup_at(info: Info, as_of: int | None) -> Setup:
    backend = info.context.backend
    return await (backend.journal.setup() if as_of is None else past.setup(backend.log, within(backend.log, as_of)))


def settings_at(scope: Scope) -> list[Setting]:
    return [Setting.of(scope, declared) for declared in SETTINGS.values() if scope.level in declared.levels]
