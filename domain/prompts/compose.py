"""What Harmonic says to an agent: the situation that a Task is in, handed to the compiler."""

from collections.abc import Iterable, Sequence

from domain.prompts import anatomies as a
from domain.prompts import fragments, templates
from domain.prompts.anatomy import ON, Anatomy, Condition
from domain.prompts.compiler import Situation, Values, Wording, compile_prompt
from domain.setup.checks import Critic
from domain.setup.scope import Scope
from domain.setup.settings import MESSAGES
from domain.tasks.state import Attempt, Finding, Letter, Message, Task
from domain.tasks.steps import Judge, Order, Turn
from domain.text import one_line

FEEDBACK_CHARACTERS = 20_000

Holds = dict[Condition, str | bool]


def for_turn(task: Task, scope: Scope, order: Order, *, new_session: bool, failure_output: str) -> str:
    """An agent in a new Session knows nothing yet, and one that was interrupted is told the Task again."""
    attempt, afresh = task.attempt, new_session or order.repeated
    anatomy = _anatomy(task, order, afresh=afresh)
    left = attempt.candidate.uncommitted if attempt.candidate and order.step == Turn("commit") else ()
    merge = "epic" if task.epic else "refresh" if task.merges_in else "task"
    holds: Holds = {
        a.SOURCE: "mirrored" if task.from_tracker and merge == "task" else "native",
        a.MERGE: merge,
        a.NEW_TURN: True,
        a.GUIDED: bool(task.guidance) and not (anatomy is a.CONFLICTS and merge == "task"),
        a.UNFINISHED: order.step == Turn("continue"),
        a.INTERRUPTED: order.repeated or order.step == Turn("resume"),
        a.CONFLICTED: bool(attempt.conflicts),
        a.UNCOMMITTED: bool(left),
    }
    values = _subject(task) | {"guidance": task.guidance or "", "paths": "\n".join(attempt.conflicts or left)}
    if len(task.attempts) > 1:
        looking_back, told = _earlier(task.attempts[-2], failure_output)
        holds |= looking_back | {a.TAKEN_OVER: new_session}
        values |= told
    due = [m for m in task.messages if m.delivered_at is None or (afresh and m.kind == "steer")]
    return _say(anatomy, task, Wording(scope), holds | {a.PEERS: scope[MESSAGES]}, values, due, task.unread)


def for_letter(task: Task, scope: Scope, letter: Letter) -> str:
    return _say(a.NUDGES, task, Wording(scope), {}, {}, letters=[letter])


def for_message(task: Task, scope: Scope, message: Message) -> str:
    return _say(a.NUDGES, task, Wording(scope), {}, {}, [message])


def for_pause(task: Task, scope: Scope) -> str:
    return _say(a.NUDGES, task, Wording(scope), {a.PAUSING: True}, {})


def for_critic(task: Task, scope: Scope, critic: Critic, base: str, head: str) -> str:
    """`head` is checked out where the Critic runs. It may not differ from `base`."""
    candidate = task.attempt.candidate
    holds: Holds = {a.UNCHANGED: base == head or bool(candidate and not candidate.changed)}
    return _review(task, Wording(scope, {templates.CRITIC.key: critic.prompt}), holds, {"base": base, "head": head})


def for_judge(task: Task, scope: Scope, judge: Judge) -> str:
    entrants = "\n".join(f"- Entrant {one.task_id}: `git diff {one.based_on} {one.head}`" for one in judge.entrants)
    return _review(task, Wording(scope), {a.ROLE: "judge"}, {"entrants": entrants})


def _anatomy(task: Task, order: Order, *, afresh: bool) -> Anatomy:
    """The resolvers of an Epic and of a Refresh say what the work is, so they need no briefing before them."""
    briefing = a.EPIC_FIX if task.epic else a.IMPLEMENTATION
    if order.step == Turn("implement"):
        return briefing
    if task.attempt.conflicts and (task.epic or task.merges_in or not afresh):
        return a.CONFLICTS
    return briefing if afresh else a.NUDGES


def _subject(task: Task) -> dict[str, str]:
    """An entrant has its parent's text, and no ticket of its own."""
    ticket, titled = task.ticket, task.prompt.startswith(task.title)
    whole = task.prompt if titled else f"{task.title}\n\n{task.prompt}"
    return {
        "prompt": task.prompt,
        "task": whole if task.from_tracker or task.epic else task.prompt,
        "ticket": whole,
        "ticketRef": one_line(ticket.ref) if ticket else f"Task {task.parent or task.id}",
        "ticketUrl": one_line(ticket.url) if ticket else "",
        "epic": whole,
        "epicRef": one_line(task.epic.ref) if task.epic else "",
    }


def _review(task: Task, wording: Wording, holds: Holds, values: dict[str, str]) -> str:
    later = [text for text in (task.guidance, *(message.text for message in task.messages)) if text]
    shown = _subject(task) | {"amendments": "\n\n".join(later)}
    return _say(a.REVIEW, task, wording, holds | {a.AMENDED: bool(later)}, values | shown)


def _earlier(attempt: Attempt, output: str) -> tuple[Holds, dict[str, str]]:
    start, end = attempt.start_commit, attempt.end_commit
    holds: Holds = {a.LAST_WORDS: bool(attempt.last_words)}
    values = {
        "attempt": str(attempt.number),
        "commits": f"{start[:12]}..{end[:12]}" if start and end and start != end else "none",
        "lastWords": attempt.last_words,
    }
    if failure := attempt.failure:
        remarks = _listed(failure.findings)
        previous = "rejected" if attempt.outcome == "rejected" else "failed"
        holds |= {a.PREVIOUS: previous, a.OUTPUT: bool(output.strip()), a.FINDINGS: bool(remarks)}
        values |= {"failure": failure.reason, "findings": remarks, "output": output}
        values |= {"reason": failure.reason, "comments": remarks}
    return holds, values


def _listed(findings: Iterable[Finding]) -> str:
    def place(finding: Finding) -> str:
        if not finding.file:
            return ""
        return f"{finding.file}:{finding.line}: " if finding.line else f"{finding.file}: "

    return "\n".join(f"- {place(finding)}{finding.message}".replace("\n", "\n  ") for finding in findings)


def _say(
    anatomy: Anatomy,
    task: Task,
    wording: Wording,
    holds: Holds,
    values: Values,
    messages: Sequence[Message] = (),
    letters: Sequence[Letter] = (),
) -> str:
    steers = [{"message": message.text} for message in messages if message.kind == "steer"]
    holds = holds | {a.STEERED: bool(steers), a.LOOPING: any(message.kind == "loop" for message in messages)}
    holds |= {a.PEERS: True, a.PEER_WROTE: True} if letters else {}
    peers = [{"sender": f"Task {one.sender} (message {one.id})", "peerMessage": one.text} for one in letters]
    conditions = {condition.key: ON if value is True else value for condition, value in holds.items() if value}
    base = task.attempt.plan.base
    where = {"workspace": task.workspace, "branch": task.site.branch if task.site else base, "baseBranch": base}
    situation = Situation(
        conditions, {**where, **values}, {fragments.OPERATOR_MESSAGE.key: steers, fragments.PEER_MESSAGE.key: peers}
    )
    return compile_prompt(anatomy, wording, situation).text
