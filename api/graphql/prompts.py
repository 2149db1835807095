"""What Harmonic says to agents: the parts, their anatomies, the preview and search."""

from typing import Annotated

import strawberry

from api.graphql.context import Info, Key, request
from api.graphql.prompt_types import PromptAnatomy, PromptMatch, PromptPart, PromptPreview
from domain.prompts.anatomies import ANATOMIES, anatomy_named
from domain.prompts.filling import as_meant
from domain.prompts.outline import Outline
from domain.prompts.parts import PARTS, part_named
from domain.prompts.preview import sample
from domain.prompts.search import search
from domain.prompts.settings import setting_of
from domain.setup import commands
from domain.setup.scope import Scope


@strawberry.input
class PromptEntry:
    key: str
    value: str


def _mapping(entries: list[PromptEntry] | None) -> dict[str, str]:
    return {entry.key: entry.value for entry in entries or ()}


async def _scope(info: Info, workspace: str | None) -> Scope:
    return Scope(await info.context.backend.journal.setup(), workspace)


@strawberry.type
class Query:
    @strawberry.field(description="The kinds of prompt, in the order that a piece of work meets them.")
    def prompt_anatomies(self) -> list[PromptAnatomy]:
        return [PromptAnatomy.of(anatomy) for anatomy in ANATOMIES.values()]

    @strawberry.field(description="Every template and fragment, as a Workspace has it or, with none, globally.")
    async def prompt_parts(self, info: Info, workspace: str | None = None) -> list[PromptPart]:
        outline = Outline(await _scope(info, workspace))
        return [PromptPart.of(outline, part) for part in PARTS.values()]

    @strawberry.field
    async def prompt_part(self, info: Info, key: str, workspace: str | None = None) -> PromptPart:
        return PromptPart.of(Outline(await _scope(info, workspace)), part_named(key))

    @strawberry.field(description="What an agent would be sent. It changes nothing.")
    async def prompt_preview(
        self,
        info: Info,
        anatomy: str,
        workspace: str | None = None,
        conditions: list[PromptEntry] | None = None,
        values: Annotated[
            list[PromptEntry] | None, strawberry.argument(description="By placeholder, in place of the samples.")
        ] = None,
        drafts: Annotated[list[PromptEntry] | None, strawberry.argument(description="Unsaved texts, by part.")] = None,
        critic: Annotated[str | None, strawberry.argument(description="Whose prompt to use. Else the first.")] = None,
    ) -> PromptPreview:
        shape, scope = anatomy_named(anatomy), await _scope(info, workspace)
        situation = sample(shape, scope, _mapping(conditions), _mapping(values))
        return PromptPreview.of(shape, Outline(scope, _mapping(drafts), critic), situation)

    @strawberry.field(description="The parts whose name, description or text holds the phrase.")
    async def search_prompts(self, info: Info, query: str, workspace: str | None = None) -> list[PromptMatch]:
        outline = Outline(await _scope(info, workspace))
        return [
            PromptMatch(part=PromptPart.of(outline, match.part), fields=match.fields, excerpt=match.excerpt)
            for match in search(outline, query)
        ]


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Change a part's text, from the next time that it is sent.")
    async def set_prompt(
        self, info: Info, key: str, text: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> PromptPart:
        sent, part = request(info, idempotency_key), part_named(key)
        setup = await info.context.backend.setup.change(sent, workspace, setting_of(part), as_meant(text))
        return PromptPart.of(Outline(Scope(setup, workspace)), part)

    @strawberry.mutation(description="Go back to the global text or, with no Workspace, to Harmonic's own.")
    async def revert_prompt(
        self, info: Info, key: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> PromptPart:
        sent, part = request(info, idempotency_key), part_named(key)
        setup = await info.context.backend.setup.decide(sent, commands.reset, workspace, setting_of(part))
        return PromptPart.of(Outline(Scope(setup, workspace)), part)
