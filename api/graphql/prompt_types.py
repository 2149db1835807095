"""How prompts look in GraphQL."""

import strawberry

from domain.prompts.anatomy import Anatomy
from domain.prompts.compiler import Situation, compile_prompt
from domain.prompts.outline import Outline, Tag
from domain.prompts.part import Kind, Part
from domain.prompts.parts import FRAGMENTS, PARTS
from domain.prompts.placeholders import PLACEHOLDERS
from domain.prompts.search import Field
from domain.prompts.settings import TEXTS
from domain.setup.setting import Level

strawberry.enum(Kind, name="PromptKind")
strawberry.enum(Tag, name="PromptTag")
strawberry.enum(Field, name="PromptField")


@strawberry.type
class PromptPlaceholder:
    name: str
    help: str
    required: bool
    material: bool = strawberry.field(description="It is fenced, as someone other than the operator wrote it.")


@strawberry.type(description="One piece of a prompt.")
class PromptPart:
    part: strawberry.Private[Part]
    outline: strawberry.Private[Outline]
    key: str
    name: str
    description: str
    kind: Kind
    global_only: bool
    editable: bool = strawberry.field(description="Whether it can be changed at this level.")
    source: Level = strawberry.field(description="Where the saved text comes from.")
    required: list[str] = strawberry.field(description="What its text must contain.")

    @strawberry.field(description="The text in force or, in a preview, its draft.")
    def text(self) -> str:
        return self.outline.text(self.part)

    @strawberry.field(description="What a revert at this level would leave.")
    def inherited(self) -> str | None:
        return self.outline.scope.inherited(TEXTS[self.key]) if self.key in TEXTS else None

    @strawberry.field
    def tags(self) -> list[Tag]:
        return self.outline.tags(self.part)

    @strawberry.field(description="Why the text could not be saved.")
    def problems(self) -> list[str]:
        return self.outline.problems(self.part)

    @strawberry.field
    def placeholders(self) -> list[PromptPlaceholder]:
        return [
            PromptPlaceholder(name=name, help=one.help, required=name in self.part.needs, material=one.material)
            for name in self.part.placeholders
            for one in [PLACEHOLDERS[name]]
        ]

    @strawberry.field(description="The keys of the fragments that it may include.")
    def fragments(self) -> list[str]:
        return [key for key, other in FRAGMENTS.items() if key != self.key and self.part.can_include(other)]

    @strawberry.field(description="The names of the anatomies that send it, and of the parts that include it.")
    def used_by(self) -> list[str]:
        return self.outline.used_by(self.part)

    @strawberry.field(description="The keys of the anatomies that it is part of.")
    def anatomies(self) -> list[str]:
        return [anatomy.key for anatomy in self.outline.anatomies(self.part)]

    @classmethod
    def of(cls, outline: Outline, part: Part) -> "PromptPart":
        return cls(
            part=part,
            outline=outline,
            key=part.key,
            name=part.name,
            description=part.description,
            kind=part.kind,
            global_only=part.global_only,
            editable=outline.editable(part),
            source=outline.source(part),
            required=list(part.required),
        )


@strawberry.type
class PromptOption:
    key: str
    label: str


@strawberry.type(description="Something that decides which parts are sent.")
class PromptCondition:
    key: str
    label: str
    switch: bool = strawberry.field(description="Its options are `on` and `off`.")
    default: str = strawberry.field(description="Its value in a preview that does not choose one.")
    options: list[PromptOption]


@strawberry.type(description="One kind of prompt. Its parts are the `cards` of its preview.")
class PromptAnatomy:
    key: str
    name: str
    description: str
    conditions: list[PromptCondition]

    @classmethod
    def of(cls, anatomy: Anatomy) -> "PromptAnatomy":
        conditions = [
            PromptCondition(
                key=one.key,
                label=one.label,
                switch=one.choices is None,
                default=one.sample,
                options=[PromptOption(key=key, label=label) for key, label in one.options.items()],
            )
            for one in anatomy.conditions.values()
        ]
        return cls(key=anatomy.key, name=anatomy.name, description=anatomy.description, conditions=conditions)


@strawberry.type(description="A part, in its place in an anatomy.")
class PromptCard:
    part: PromptPart
    condition: str | None = strawberry.field(description="When it is sent, unless always.")
    alternatives: str | None = strawberry.field(description="Of neighbours that share this, at most one is sent.")
    included_by: str | None = strawberry.field(description="The key of the part whose text includes it.")
    in_preview: bool


@strawberry.type
class PromptSection:
    part: str
    text: str


@strawberry.type
class PromptChoice:
    key: str
    value: str


@strawberry.type
class PromptProblem:
    part: str
    message: str


@strawberry.type
class PromptPreview:
    text: str
    sections: list[PromptSection] = strawberry.field(description="The same text, part by part.")
    conditions: list[PromptChoice]
    cards: list[PromptCard] = strawberry.field(description="In the order of sending.")
    problems: list[PromptProblem] = strawberry.field(description="Why the drafts could not be saved.")

    @classmethod
    def of(cls, anatomy: Anatomy, outline: Outline, situation: Situation) -> "PromptPreview":
        compiled = compile_prompt(anatomy, outline.wording, situation)
        cards = [
            PromptCard(
                part=PromptPart.of(outline, card.part),
                condition=card.slot.condition,
                alternatives=card.slot.among.label if card.slot.among else None,
                included_by=card.included_by.key if card.included_by else None,
                in_preview=card.slot.applies(situation.conditions),
            )
            for card in outline.cards[anatomy.key]
        ]
        return cls(
            text=compiled.text,
            sections=[PromptSection(part=part.key, text=text) for part, text in compiled.sections],
            conditions=[PromptChoice(key=key, value=value) for key, value in situation.conditions.items()],
            cards=cards,
            problems=[
                PromptProblem(part=key, message=one) for key in outline.drafts for one in outline.problems(PARTS[key])
            ],
        )


@strawberry.type
class PromptMatch:
    part: PromptPart
    fields: list[Field] = strawberry.field(description="Where it matched.")
    excerpt: str
