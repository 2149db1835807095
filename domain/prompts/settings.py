"""Each part's text is a setting."""

from functools import partial

from domain.errors import InvalidError
from domain.prompts.inclusion import setting_key, tangle
from domain.prompts.part import Kind, Part
from domain.prompts.parts import PARTS, flaws
from domain.setup.scope import Scope
from domain.setup.setting import GLOBAL_ONLY, PER_WORKSPACE, Setting


def _vet(part: Part, scope: Scope, text: str) -> None:
    if problem := " ".join(flaws(part, text)[:3]) or tangle(scope, {part.key: text}):
        raise InvalidError(problem)


TEXTS = {
    key: Setting[str](
        setting_key(key),
        str,
        part.default,
        GLOBAL_ONLY if part.global_only else PER_WORKSPACE,
        f"{part.name}. {part.description}",
        vet=partial(_vet, part),
    )
    for key, part in PARTS.items()
    if part.kind is not Kind.PER_CRITIC
}


def setting_of(part: Part) -> Setting[str]:
    if part.kind is Kind.PER_CRITIC:
        raise InvalidError("Each Critic has a prompt of its own. Set it with `harmonic critic add NAME --prompt TEXT`.")
    return TEXTS[part.key]
