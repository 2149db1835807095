"""Settings for running Tasks."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta

from domain.costs import Dollars, Price
from domain.errors import InvalidError
from domain.log import Value
from domain.prompts.parts import flaws
from domain.prompts.templates import CRITIC
from domain.setup.checks import Check, Critic
from domain.setup.harness import Harness
from domain.setup.overlay import Inherited, overlay
from domain.setup.setting import GLOBAL_ONLY, PER_TASK, PER_WORKSPACE, Level, Setting
from domain.text import Label, Name, Word

Isolation = Literal["worktree", "direct"]
Priority = Literal["high", "normal", "low"]
Count = Annotated[int, Meta(ge=1, le=1000)]
Seconds = Annotated[float, Meta(gt=0)]
Minutes = Annotated[float, Meta(gt=0, le=1e6)]
RelativePath = Annotated[str, Meta(pattern=r"^(?![/:])(?!(.*/)?\.\.(/|\Z))(?!\.?/*\Z)[^\x00-\x1f]+\Z")]
ToolKind = Literal["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"]
Fate = Literal["merge", "pull-request", "leave-branch"]
Permission = Literal["allow", "deny", "ask"]


class Pair(Value, frozen=True, forbid_unknown_fields=True):
    harness: Name
    model: Label | None = None


class Route(Value, frozen=True, tag="route", tag_field="kind", forbid_unknown_fields=True):
    """`name` is the tracker's label. With no Model, the Harness's default one is used."""

    name: Label
    harness: Name
    model: Label | None = None


def _vet_routes(scope: Any, rows: Iterable[Route | Inherited]) -> None:
    """A global row that is turned off may be replaced by a local one with the same label."""
    rows = list(rows)
    seen: set[str] = set()
    for route in overlay(scope.inherited(ROUTES), rows):
        if route.name.casefold() in seen:
            raise InvalidError(f"The label {route.name!r} is routed twice. Labels match whatever their case.")
        seen.add(route.name.casefold())
    before = scope.own(ROUTES) or ()
    for row in rows:
        if isinstance(row, Route) and row not in before:  # An old row may name a Harness that was removed since.
            scope.harness(row.harness)


def _vet_agents(scope: Any, rows: Iterable[object]) -> None:
    for row in rows:
        if isinstance(row, Critic | Pair) and row.harness:
            scope.require_model(row.harness, row.model)
        if isinstance(row, Critic) and (problems := flaws(CRITIC, row.prompt)):
            raise InvalidError(problems[0])


HARNESS = Setting[str | None](
    "defaults.harness",
    Name | None,
    None,
    PER_TASK,
    "The Harness that works on a Task. With none set, the first installed one; those you added come first.",
    vet=lambda scope, name: name and scope.harness(name),
)
MODEL = Setting[str | None](
    "defaults.model", Label | None, None, PER_TASK, "The Model to ask for. With none set, the Harness's own."
)
ISOLATION = Setting[Isolation](
    "defaults.isolation",
    Isolation,
    "worktree",
    PER_TASK,
    "Where the agent works: in a worktree on its own branch, or directly in your checkout.",
)
PRIORITY = Setting[Priority]("defaults.priority", Priority, "normal", PER_TASK, "Which Tasks start first.")
BASE_BRANCH = Setting[str | None](
    "defaults.baseBranch",
    Label | None,
    None,
    (Level.WORKSPACE, Level.TASK),
    "The branch that work starts from and merges into. With none set, the one that was checked out when "
    "the Workspace was added.",
)
MASTER_SWITCH = Setting[bool](
    "autoRunner.masterSwitch", bool, True, GLOBAL_ONLY, "When off, no Task in any Workspace starts by itself."
)
AUTO_RUNNER = Setting[bool]("autoRunner.enabled", bool, True, PER_WORKSPACE, "Start ready Tasks unasked.")
MACHINE_LIMIT = Setting[int]("limits.machine", Count, 4, GLOBAL_ONLY, "How many Tasks work at once in all.")
WORKSPACE_CAP = Setting[int](
    "limits.workspace", Count, 4, PER_WORKSPACE, "How many Tasks work at once in one Workspace."
)
MAX_ATTEMPTS = Setting[int]("attempts.max", Count, 3, PER_TASK, "Failed Attempts before a Task escalates.")
GIT_TIMEOUT = Setting[float](
    "git.timeoutSeconds",
    Seconds,
    300,
    PER_WORKSPACE,
    "How long one git command may take, with its hooks, filters and signing.",
)
HARNESSES = Setting[dict[str, Harness]](
    "harnesses", dict[Name, Harness], {}, GLOBAL_ONLY, "Harnesses that you added or changed, by name."
)
CHECKS = Setting[tuple[Check, ...]](
    "checks",
    tuple[Check | Inherited, ...],
    (),
    PER_TASK,
    "What must pass before a merge, in order. A lower level adds to the list, reorders it or turns rows off.",
    overlay=True,
    vet=_vet_agents,
)
REVIEW = Setting[bool]("review.required", bool, False, PER_TASK, "Work that passed waits for a person to accept it.")
PERMISSIONS = Setting[dict[ToolKind, Permission]](
    "permissions.unattended",
    dict[ToolKind, Permission],
    {},
    PER_TASK,
    "By kind of tool, what an agent is told when it asks: allow, deny, or ask the operator. Other kinds are allowed.",
)
BEST_OF = Setting[tuple[Pair, ...]](
    "bestOf.entrants",
    Annotated[tuple[Pair, ...], Meta(max_length=8)],
    (),
    PER_TASK,
    "Two or more Harness and Model pairs to run a Task on side by side. One of those that pass is merged.",
    vet=_vet_agents,
)
JUDGE = Setting[Pair | None](
    "bestOf.judge",
    Pair | None,
    None,
    PER_TASK,
    "The Harness and Model of the Critic that picks the entrant to merge. With none set, the operator picks.",
    vet=lambda scope, judge: _vet_agents(scope, [judge]),
)
SETUP_COMMAND = Setting[str | None](
    "worktree.setup", Word | None, None, PER_WORKSPACE, "A shell command that makes a worktree ready, such as `npm ci`."
)
SETUP_TIMEOUT = Setting[float](
    "worktree.setupTimeoutSeconds", Seconds, 1200, PER_WORKSPACE, "How long the setup command may take."
)
COPIED = Setting[tuple[str, ...]](
    "worktree.copy",
    tuple[RelativePath, ...],
    (),
    PER_WORKSPACE,
    "Ignored files to copy from your checkout into each worktree, such as `.env`. `*` is a wildcard.",
)
CACHES = Setting[tuple[str, ...]](
    "worktree.caches",
    tuple[RelativePath, ...],
    (),
    PER_WORKSPACE,
    "Folders that stay in a worktree from one Task to the next, such as `node_modules`.",
)
WORK_MINUTES = Setting[float]("guardrails.workMinutes", Minutes, 60, PER_TASK, "How long one Attempt may work.")
SILENCE_MINUTES = Setting[float](
    "guardrails.silenceMinutes", Minutes, 15, PER_TASK, "How long an agent may go without a sign of life."
)
LOOP_REPEATS = Setting[int](
    "guardrails.loopRepeats",
    Annotated[int, Meta(ge=2)],
    8,
    PER_TASK,
    "How often in a row an agent may do the same thing. It is nudged the first time, and stopped the second.",
)
_Tokens = Annotated[int, Meta(ge=0, le=2**53)] | None
TASK_DOLLARS = Setting[float | None]("budget.taskDollars", Dollars | None, None, PER_TASK, "US dollars for one Task.")
TASK_TOKENS = Setting[int | None]("budget.taskTokens", _Tokens, None, PER_TASK, "Tokens of all kinds for one Task.")
DAY_DOLLARS = Setting[float | None](
    "budget.dayDollars", Dollars | None, None, PER_WORKSPACE, "US dollars for one Workspace in a day (UTC)."
)
DAY_TOKENS = Setting[int | None](
    "budget.dayTokens", _Tokens, None, PER_WORKSPACE, "Tokens of all kinds for one Workspace in a day (UTC)."
)
PRICES = Setting[dict[str, Price]](
    "prices",
    dict[Label, Price],
    {},
    GLOBAL_ONLY,
    "US dollars for a million tokens, by Model (or by Harness, if it names no Model). These beat the known prices.",
)
EPIC_CHECKS = Setting[tuple[Check, ...]](
    "epicChecks",
    tuple[Check | Inherited, ...],
    (),
    PER_TASK,
    "What must pass on a whole Epic before it is merged. With none, the commands among `checks`.",
    overlay=True,
    vet=_vet_agents,
)
ROUTES: Setting[tuple[Route, ...]] = Setting(
    "routing.labels",
    tuple[Route | Inherited, ...],
    (),
    PER_WORKSPACE,
    "Tracker labels that choose a mirrored ticket's Harness and Model. The first in the list that it carries wins.",
    overlay=True,
    vet=_vet_routes,
)
FATE = Setting[Fate](
    "merge.fate", Fate, "merge", PER_TASK, "What becomes of a worktree Task's branch once its work has passed."
)
CONTINUES = Setting[int](
    "attempts.continue",
    Annotated[int, Meta(ge=0, le=1000)],
    10,
    PER_TASK,
    "How often a mirrored ticket's agent is asked to go on before an Attempt that never says it is finished fails.",
)
MESSAGES = Setting[bool](
    "agentMessages.enabled", bool, False, PER_WORKSPACE, "Agents of one Workspace may write to each other."
)
SEND_CAP = Setting[int]("agentMessages.sendCap", Count, 10, PER_WORKSPACE, "How many messages one Attempt may send.")
