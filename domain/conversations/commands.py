"""What the operator, and the job that attends the agent, can do to a Conversation."""

from collections.abc import Collection

from domain.archive import ArchivedFile
from domain.conversations import events as e
from domain.conversations.settings import RULE_KINDS, RULES
from domain.conversations.state import Conversation
from domain.errors import InvalidError, NotFoundError, RefusedError
from domain.log import Events
from domain.setup import commands as setup_commands
from domain.setup.scope import Installed, Scope
from domain.setup.settings import HARNESS, MODEL
from domain.setup.state import Setup
from domain.tasks.commands import valid_text
from domain.text import one_line

MAX_TURNS = 500
_TITLE = 80


def route(
    setup: Setup, workspace: str, harness: str | None, model: str | None, has: Installed
) -> tuple[str, str | None]:
    """The Harness and Model to talk to. The default Model goes only with the default Harness."""
    usual = Scope(setup, workspace, {})
    pins = {HARNESS.key: usual.admit(HARNESS, harness)} if harness else {}
    chosen = Scope(setup, workspace, pins).choose_harness(has)
    model = usual.admit(MODEL, model) if model else usual[MODEL] if harness in (None, usual[HARNESS]) else None
    usual.require_model(chosen, model)
    return chosen, model


def start(number: int, workspace: str, harness: str, model: str | None, title: str | None) -> Events:
    named = one_line(valid_text("A title", title), _TITLE) if title else None
    return [e.ConversationStarted(number, workspace, harness, model, named)]


def say(chat: Conversation, text: str, words: ArchivedFile) -> Events:
    if chat.ended:
        raise RefusedError(f"Conversation {chat.id} has ended. Start another.")
    _require_rest(chat)
    if len(chat.turns) >= MAX_TURNS:
        raise RefusedError(f"Conversation {chat.id} has had its {MAX_TURNS} turns. Start another.")
    title = None if chat.title else one_line(text.strip().partition("\n")[0], _TITLE)
    return [e.Said(words, title), *([] if chat.attended else [e.AgentCalled()])]


def standing_decision(chat: Conversation, kind: str, rules: Collection[str]) -> e.Decision | None:
    """The answer that needs no asking, if there is one. Between turns nobody is there to ask."""
    if not chat.open_turn or chat.open_turn.interrupting:
        return "deny"
    return "rule" if kind in rules else "conversation" if kind in chat.allowed else None


def ask(chat: Conversation, asked: e.PermissionAsked) -> Events:
    return [asked] if chat.open_turn and not chat.open_turn.interrupting else []


def answer(chat: Conversation, decision: e.Decision, question_id: str | None) -> Events:
    """With `question_id`, the answer cannot reach a later request than the one that its sender saw."""
    if not (question := chat.pending) or question_id not in (None, question.id):
        raise RefusedError(f"That request does not wait for an answer. Look at Conversation {chat.id} again.")
    if decision == "rule" and question.kind not in RULE_KINDS:
        raise InvalidError(
            f"A rule is for {', '.join(RULE_KINDS)}, not {question.kind}. Allow it once, or for the Conversation."
        )
    return [e.PermissionAnswered(question.id, question.kind, decision)]


def interrupt(chat: Conversation) -> Events:
    return [e.InterruptRequested()] if chat.open_turn and not chat.open_turn.interrupting else []


def end(chat: Conversation) -> Events:
    return [] if chat.ended else [*interrupt(chat), e.ConversationEnded()]


def release(chat: Conversation) -> Events:
    """A message that came while the agent was being stopped keeps the job at work."""
    return [e.AgentStopped()] if chat.attended and not chat.open_turn else []


def hand_over(chat: Conversation, task_id: int) -> Events:
    _require_rest(chat)
    if not chat.turns:
        raise RefusedError(f"Nothing was said in Conversation {chat.id}. Say something first, or write a Task.")
    return [e.TurnedIntoTask(task_id)]


def save_rule(setup: Setup, workspace: str, kind: str) -> Events:
    kinds = {*Scope(setup, workspace)[RULES], kind}
    return setup_commands.change(setup, workspace, RULES, [one for one in RULE_KINDS if one in kinds])


def revoke_rule(setup: Setup, workspace: str, kind: str) -> Events:
    if kind not in (rules := Scope(setup, workspace)[RULES]):
        raise NotFoundError(f"{workspace} has no rule for {one_line(kind, 40)!r}. `harmonic chat rules` lists them.")
    left = [one for one in rules if one != kind]
    return (
        setup_commands.change(setup, workspace, RULES, left) if left else setup_commands.reset(setup, workspace, RULES)
    )


def _require_rest(chat: Conversation) -> None:
    if chat.open_turn:
        fix = "Answer its permission request" if chat.pending else "Wait for it"
        raise RefusedError(f"The agent of Conversation {chat.id} is in the middle of a turn. {fix}, or interrupt it.")
