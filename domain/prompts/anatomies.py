"""The five kinds of prompt, in the order that a piece of work meets them."""

from dataclasses import replace

from domain.errors import unknown
from domain.prompts import fragments as f
from domain.prompts import templates as t
from domain.prompts.anatomy import ON, Anatomy, Condition, Slot
from domain.prompts.part import Part

SOURCE = Condition("source", "Kind of Task", "native", {"native": "Native Task", "mirrored": "Mirrored ticket"})
GUIDED = Condition("guided", "Retried with guidance")
TAKEN_OVER = Condition("takenOver", "New Session after an earlier Attempt")
LAST_WORDS = Condition("lastWords", "Its agent left last words", ON)
PREVIOUS = Condition(
    "previous",
    "Previous Attempt",
    "none",
    {
        "none": "No Attempt failed",
        "failed": "Previous Attempt failed Verification",
        "rejected": "Operator rejected the previous Attempt",
    },
)
OUTPUT = Condition("output", "The failure has output", ON)
FINDINGS = Condition("findings", "There are findings or line comments")
UNFINISHED = Condition("unfinished", "Turn ended with the ticket unfinished")
INTERRUPTED = Condition("interrupted", "Work was paused or interrupted")
CONFLICTED = Condition("conflicted", "Work conflicts with its base")
UNCOMMITTED = Condition("uncommitted", "Turn left uncommitted changes")
LOOPING = Condition("looping", "Agent is repeating itself")
STEERED = Condition("steered", "Operator sent a message")
PEERS = Condition("peers", "Agent Messages on")
PEER_WROTE = Condition("peerWrote", "Another agent sent a message")
PAUSING = Condition("pausing", "Operator is pausing the Task")
NEW_TURN = Condition("newTurn", "It starts a turn", ON)
MERGE = Condition(
    "merge",
    "Kind of conflict",
    "task",
    {"task": "Task merge conflict", "epic": "Epic merge conflict", "refresh": "Epic refresh conflict"},
)
ROLE = Condition("role", "Kind of review", "critic", {"critic": "One candidate", "judge": "Best of N"})
AMENDED = Condition("amended", "Operator guided or steered the Task")
UNCHANGED = Condition("unchanged", "Agent changed nothing")


def _when(part: Part, *needs: Condition | tuple[Condition, str]) -> Slot:
    return Slot(part, tuple((need, ON) if isinstance(need, Condition) else need for need in needs))


def _either(choice: Condition, **parts: Part) -> tuple[Slot, ...]:
    return tuple(Slot(part, ((choice, value),), choice) for value, part in parts.items())


def _history(previous: Condition) -> tuple[Slot, ...]:
    return (
        _when(f.GUIDANCE, GUIDED),
        _when(f.PRIOR_SESSION, TAKEN_OVER),
        _when(f.LAST_WORDS, TAKEN_OVER, LAST_WORDS),
        *_either(previous, failed=f.SELF_HEAL, rejected=f.REJECTION),
        _when(f.OUTPUT, (previous, "failed"), OUTPUT),
        _when(f.FINDINGS, (previous, "failed"), FINDINGS),
        _when(f.COMMENTS, (previous, "rejected"), FINDINGS),
        _when(t.RESUME, INTERRUPTED),
    )


_MESSAGES = (
    _when(t.LOOP, LOOPING),
    _when(f.OPERATOR_MESSAGE, STEERED),
    _when(f.PEER_MESSAGE, PEERS, PEER_WROTE),
)

IMPLEMENTATION = Anatomy(
    "implementation",
    "Implementation turn",
    "Opens an Attempt, and briefs any agent that does not know the Task yet.",
    (
        *_either(SOURCE, native=t.TASK, mirrored=t.DRIVE),
        *_history(PREVIOUS),
        _when(t.CONFLICT, CONFLICTED),
        _when(t.COMMIT, UNCOMMITTED),
        _when(f.PEER_GUIDE, PEERS),
        *_MESSAGES,
        _when(f.UNATTENDED, (SOURCE, "mirrored")),
    ),
)
NUDGES = Anatomy(
    "nudges",
    "Nudges mid-Attempt",
    "Reaches an agent that already knows the Task, during a turn or between two.",
    (
        _when(t.CONTINUE, (SOURCE, "mirrored"), UNFINISHED),
        _when(t.RESUME, INTERRUPTED),
        _when(t.COMMIT, replace(UNCOMMITTED, sample=ON)),
        *_MESSAGES,
        _when(t.PAUSE, PAUSING),
        _when(f.UNATTENDED, (SOURCE, "mirrored"), NEW_TURN),
    ),
)
CONFLICTS = Anatomy(
    "conflicts",
    "Merge conflicts",
    "Asks an agent to resolve the conflicts of a Task or an Epic.",
    (
        _when(t.RESUME, INTERRUPTED),
        *_either(MERGE, task=t.CONFLICT, epic=t.EPIC_CONFLICT, refresh=t.EPIC_REFRESH),
        _when(f.GUIDANCE, GUIDED),
        *_MESSAGES,
        _when(f.UNATTENDED, (MERGE, "task"), (SOURCE, "mirrored")),
    ),
)
EPIC_FIX = Anatomy(
    "epic",
    "Epic verification fix",
    "Asks an agent to mend an Epic that fails its checks.",
    (
        Slot(t.EPIC_RESOLVE),
        *_history(replace(PREVIOUS, sample="failed")),
        _when(t.EPIC_CONFLICT, CONFLICTED),
        _when(t.COMMIT, UNCOMMITTED),
        *_MESSAGES,
        Slot(t.EPIC_SUFFIX),
    ),
)
REVIEW = Anatomy(
    "critic",
    "Critic review",
    "Asks a Critic for its verdict on a candidate, or for the best of several.",
    (
        *_either(ROLE, critic=f.CRITIC_ROLE, judge=t.JUDGE),
        Slot(f.CRITIC_TASK),
        _when(f.AMENDMENTS, AMENDED),
        _when(f.NO_CHANGE, (ROLE, "critic"), UNCHANGED),
        _when(t.CRITIC, (ROLE, "critic")),
        *_either(ROLE, critic=f.VERDICT, judge=f.CHOICE),
    ),
)

ANATOMIES = {anatomy.key: anatomy for anatomy in (IMPLEMENTATION, NUDGES, CONFLICTS, EPIC_FIX, REVIEW)}


def anatomy_named(key: str) -> Anatomy:
    if key not in ANATOMIES:
        raise unknown("prompt anatomy", key, ANATOMIES, f"Choose one of {', '.join(ANATOMIES)}.")
    return ANATOMIES[key]
