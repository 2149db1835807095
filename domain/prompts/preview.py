"""The situation that a preview shows: sample conditions and values, apart from those that the operator chose."""

from collections.abc import Mapping

from domain.errors import InvalidError, unknown
from domain.prompts import anatomies
from domain.prompts.anatomy import Anatomy
from domain.prompts.compiler import Situation
from domain.prompts.placeholders import PLACEHOLDERS
from domain.setup.scope import Scope
from domain.setup.setting import Level


def sample(anatomy: Anatomy, scope: Scope, conditions: Mapping[str, str], values: Mapping[str, str]) -> Situation:
    known = anatomy.conditions
    for key, value in conditions.items():
        if key not in known:
            raise unknown("condition", key, known, f"{anatomy.name} has {', '.join(known)}.")
        if value not in known[key].options:
            raise InvalidError(f"{key} cannot be {value!r}. Choose one of {', '.join(known[key].options)}.")
    for name in values:
        if name not in PLACEHOLDERS:
            raise unknown("placeholder", name, PLACEHOLDERS, "`harmonic prompt show PART` lists those of a part.")
    chosen = {key: conditions.get(key, condition.sample) for key, condition in known.items()}
    samples = {name: placeholder.sample for name, placeholder in PLACEHOLDERS.items()}
    if scope.level is not Level.GLOBAL:
        samples |= {"workspace": scope.workspace.name, "baseBranch": scope.base_branch}
    if anatomy is anatomies.EPIC_FIX or chosen.get(anatomies.MERGE.key) == "epic":
        samples["branch"] = "epic/40"
    if chosen.get(anatomies.MERGE.key) == "refresh":
        samples |= {"baseBranch": "epic/40", "task": "Merge main into epic/40."}
    return Situation(chosen, {**samples, **values})
