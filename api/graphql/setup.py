"""Workspaces, settings, Harnesses and checks."""

import msgspec
import strawberry

from api.graphql.context import Info, Json, Key, Position, request
from api.graphql.settings import Setting, settings_at, setup_at
from domain.errors import InvalidError
from domain.setup import checks, commands, harness, state
from domain.setup.catalog import setting_named
from domain.setup.scope import Scope
from domain.setup.setting import stored
from domain.setup.settings import CHECKS
from processes.journal import R


@strawberry.type(description="A git repository that Harmonic works on.")
class Workspace:
    name: str
    path: str
    base_branch: str

    @classmethod
    def of(cls, setup: state.Setup, name: str) -> "Workspace":
        scope = Scope(setup, name)
        return cls(name=name, path=scope.workspace.path, base_branch=scope.base_branch)


@strawberry.type(description="A way to start an agent that speaks ACP.")
class Harness:
    name: str
    command: list[str]
    installed: bool
    built_in: bool
    install: str | None = strawberry.field(description="The command that installs it.")
    profile: Json


@strawberry.input
class CommandInput:
    name: str
    command: list[str]
    directory: str = "."
    env: Json | None = None
    timeout_seconds: float = 600

    def read(self) -> checks.Command:
        commands.valid_name(self.name)
        fields: dict[str, object] = {
            "name": self.name,
            "command": self.command,
            "directory": self.directory,
            "env": self.env or {},
        }
        return convert("check", fields | {"timeoutSeconds": self.timeout_seconds}, checks.Command)


def convert(what: str, value: object, kind: type[R]) -> R:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InvalidError(f"This {what} is not valid: {error}.") from None


def _harnesses(info: Info, setup: state.Setup) -> dict[str, Harness]:
    return {
        name: Harness(
            name=name,
            command=list(profile.command),
            installed=info.context.backend.setup.installed(profile),
            built_in=name in harness.BUILT_IN,
            install=profile.install,
            profile=Json(stored(profile)),
        )
        for name, profile in Scope(setup).harnesses.items()
    }


@strawberry.type
class Query:
    @strawberry.field
    async def workspaces(self, info: Info, as_of: Position | None = None) -> list[Workspace]:
        setup = await setup_at(info, as_of)
        return [Workspace.of(setup, name) for name in setup.workspaces]

    @strawberry.field(description="The Workspace that a path is in, if any.")
    async def workspace_at(self, info: Info, path: str) -> Workspace | None:
        setup = await info.context.backend.journal.setup()
        return Workspace.of(setup, found.name) if (found := setup.workspace_at(path)) else None

    @strawberry.field(description="The settings of a Workspace or, with none, the global ones.")
    async def settings(self, info: Info, workspace: str | None = None, as_of: Position | None = None) -> list[Setting]:
        return settings_at(Scope(await setup_at(info, as_of), workspace))

    @strawberry.field
    async def setting(
        self, info: Info, key: str, workspace: str | None = None, as_of: Position | None = None
    ) -> Setting:
        return Setting.of(Scope(await setup_at(info, as_of), workspace), setting_named(key))

    @strawberry.field
    async def harnesses(self, info: Info) -> list[Harness]:
        return list(_harnesses(info, await info.context.backend.journal.setup()).values())

    @strawberry.field(description="The Harness that a new Task would run on, or a refusal that says why none can.")
    async def chosen_harness(self, info: Info, workspace: str | None = None, harness: str | None = None) -> str:
        backend = info.context.backend
        pins = {"defaults.harness": harness} if harness else {}
        return Scope(await backend.journal.setup(), workspace, pins).choose_harness(backend.setup.installed)


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Add the repository that `path` is in.")
    async def add_workspace(
        self, info: Info, path: str, name: str | None = None, idempotency_key: Key = None
    ) -> Workspace:
        backend = info.context.backend
        name = await backend.setup.add_workspace(request(info, idempotency_key), path, name)
        return Workspace.of(await backend.journal.setup(), name)

    @strawberry.mutation(description="Say where a Workspace's repository is now.")
    async def move_workspace(self, info: Info, name: str, path: str, idempotency_key: Key = None) -> Workspace:
        backend = info.context.backend
        await backend.setup.move_workspace(request(info, idempotency_key), name, path)
        return Workspace.of(await backend.journal.setup(), name)

    @strawberry.mutation(description="Give `value`, or `text` as a person would type it: JSON or bare text.")
    async def set_setting(
        self,
        info: Info,
        key: str,
        value: Json | None = None,
        text: str | None = None,
        workspace: str | None = None,
        idempotency_key: Key = None,
    ) -> Setting:
        declared = setting_named(key)
        given = value if text is None else declared.parse(text)
        setup = await info.context.backend.setup.change(request(info, idempotency_key), workspace, declared, given)
        return Setting.of(Scope(setup, workspace), declared)

    @strawberry.mutation(description="Go back to inheriting.")
    async def reset_setting(
        self, info: Info, key: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        declared, backend = setting_named(key), info.context.backend
        setup = await backend.setup.decide(request(info, idempotency_key), commands.reset, workspace, declared)
        return Setting.of(Scope(setup, workspace), declared)

    @strawberry.mutation(
        description="Add a Harness, or replace the one of that name. `profile` holds its other fields."
    )
    async def add_harness(
        self, info: Info, name: str, command: list[str], profile: Json | None = None, idempotency_key: Key = None
    ) -> Harness:
        fields = convert("Harness", profile or {}, dict) | {"command": command}
        added, backend = convert("Harness", fields, harness.Harness), info.context.backend
        setup = await backend.setup.decide(request(info, idempotency_key), commands.put_harness, name, added)
        return _harnesses(info, setup)[name]

    @strawberry.mutation(description="Returns the Harnesses that remain.")
    async def remove_harness(self, info: Info, name: str, idempotency_key: Key = None) -> list[Harness]:
        setup = await info.context.backend.setup.decide(request(info, idempotency_key), commands.remove_harness, name)
        return list(_harnesses(info, setup).values())

    @strawberry.mutation(description="Add a check at the end, or replace the one of that name.")
    async def add_check(
        self, info: Info, check: CommandInput, workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        sent = request(info, idempotency_key)
        setup = await info.context.backend.setup.decide(sent, commands.put_row, workspace, CHECKS, check.read())
        return Setting.of(Scope(setup, workspace), CHECKS)

    @strawberry.mutation(description="Remove a check. On a Workspace, a global one is turned off.")
    async def remove_check(
        self, info: Info, name: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        sent = request(info, idempotency_key)
        setup = await info.context.backend.setup.decide(sent, commands.remove_row, workspace, CHECKS, name)
        return Setting.of(Scope(setup, workspace), CHECKS)

    @strawberry.mutation(description="Put these checks first, in this order.")
    async def order_checks(
        self, info: Info, names: list[str], workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        sent = request(info, idempotency_key)
        setup = await info.context.backend.setup.decide(sent, commands.order_rows, workspace, CHECKS, names)
        return Setting.of(Scope(setup, workspace), CHECKS)
