"""Settings for running Tasks."""

from typing import Annotated, Literal

from msgspec import Meta

from domain.setup.checks import Check
from domain.setup.harness import Harness
from domain.setup.overlay import Inherited
from domain.setup.setting import GLOBAL_ONLY, PER_TASK, PER_WORKSPACE, Level, Setting
from domain.text import Name

Isolation = Literal["worktree", "direct"]
Priority = Literal["high", "normal", "low"]
Count = Annotated[int, Meta(ge=1, le=1000)]
Seconds = Annotated[float, Meta(gt=0)]
Label = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{1,200}\Z")]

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
)
