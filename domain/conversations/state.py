"""A Conversation, and the fold that makes it."""

from datetime import datetime
from enum import StrEnum

from msgspec.structs import replace

from domain.archive import PROMPT, TRANSCRIPT, ArchivedFile
from domain.conversations import events as e
from domain.costs import Spend, with_spend
from domain.log import Aggregate, Value


class ConversationState(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    ASKING = "asking"
    ENDED = "ended"


def turn_file(number: int, name: str) -> str:
    return f"turn-{number:03}/{name}"


class Turn(Value, frozen=True):
    """`memory` is None until the agent has the message, and `outcome` until the turn is over."""

    number: int
    at: datetime
    memory: e.Memory | None = None
    interrupting: bool = False
    outcome: e.Outcome | None = None
    reason: str | None = None

    @property
    def words(self) -> str:
        return turn_file(self.number, PROMPT)

    @property
    def transcript(self) -> str:
        return turn_file(self.number, TRANSCRIPT)


class Question(Value, frozen=True):
    id: str
    kind: str
    file: str
    decision: e.Decision | None = None


class Conversation(Value, frozen=True):
    """It is `attended` for as long as a job answers for its agent."""

    id: int
    workspace: str
    harness: str
    model: str | None
    title: str | None
    started_at: datetime
    turns: tuple[Turn, ...] = ()
    attended: bool = False
    session: str | None = None
    question: Question | None = None
    allowed: tuple[str, ...] = ()
    spending: tuple[Spend, ...] = ()
    files: tuple[ArchivedFile, ...] = ()
    tasks: tuple[int, ...] = ()
    ended: bool = False

    @property
    def open_turn(self) -> Turn | None:
        return self.turns[-1] if self.turns and self.turns[-1].outcome is None else None

    @property
    def pending(self) -> Question | None:
        return self.question if self.question and self.question.decision is None else None

    @property
    def state(self) -> ConversationState:
        if self.open_turn:
            return ConversationState.ASKING if self.pending else ConversationState.WORKING
        return ConversationState.ENDED if self.ended else ConversationState.IDLE


def evolve(chat: Conversation, event: e.ConversationEvent, at: datetime) -> Conversation:
    match event:
        case e.ConversationStarted():
            return Conversation(event.id, event.workspace, event.harness, event.model, event.title, at)
        case e.Said():
            turns = (*chat.turns, Turn(len(chat.turns) + 1, at))
            return replace(chat, turns=turns, files=(*chat.files, event.words), title=chat.title or event.title)
        case e.AgentCalled() | e.AgentStopped():
            return replace(chat, attended=isinstance(event, e.AgentCalled))
        case e.TurnDelivered():
            return replace(_with_turn(chat, memory=event.memory), session=event.session)
        case e.PermissionAsked():
            question = Question(event.id, event.kind, event.details.name)
            return replace(chat, question=question, files=(*chat.files, event.details))
        case e.PermissionAnswered() if chat.question and event.id == chat.question.id:
            allowed = (*chat.allowed, event.kind) if event.decision == "conversation" else chat.allowed
            return replace(chat, question=replace(chat.question, decision=event.decision), allowed=allowed)
        case e.InterruptRequested():
            return replace(_with_turn(chat, interrupting=True), question=None)
        case e.TurnEnded():
            return replace(_with_turn(chat, outcome=event.outcome, reason=event.reason), question=None)
        case e.TokensUsed():
            return replace(chat, spending=with_spend(chat.spending, event.spend))
        case e.FilesArchived():
            return replace(chat, files=(*chat.files, *event.files))
        case e.TurnedIntoTask():
            return replace(chat, tasks=(*chat.tasks, event.task_id))
        case e.ConversationEnded():
            return replace(chat, ended=True)
    return chat


def _with_turn(chat: Conversation, **changes: object) -> Conversation:
    return replace(chat, turns=(*chat.turns[:-1], replace(chat.turns[-1], **changes)))


CONVERSATION: Aggregate[Conversation] = Aggregate("conversation", "Conversation", e.ConversationEvent, evolve)
