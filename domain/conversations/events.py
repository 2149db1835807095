"""What happens in a Conversation. What was said is in its Archive; these hold the digests."""

from typing import Literal

from domain.archive import ArchivedFile
from domain.costs import Spend
from domain.log import Event

Memory = Literal["new", "kept", "restored", "retold"]
"""How the agent knows the earlier turns: there are none, it still runs, it loaded its Session, or it was told."""
Outcome = Literal["finished", "interrupted", "failed"]
Decision = Literal["deny", "once", "conversation", "rule"]


class ConversationEvent(Event, frozen=True):
    pass


class ConversationStarted(ConversationEvent, frozen=True, tag="conversation.started"):
    id: int
    workspace: str
    harness: str
    model: str | None
    title: str | None


class Said(ConversationEvent, frozen=True, tag="conversation.said"):
    """The operator's message opens a turn. The first gives its title to a Conversation that has none."""

    words: ArchivedFile
    title: str | None = None


class AgentCalled(ConversationEvent, frozen=True, tag="conversation.agent_called"):
    pass


class AgentStopped(ConversationEvent, frozen=True, tag="conversation.agent_stopped"):
    pass


class TurnDelivered(ConversationEvent, frozen=True, tag="conversation.turn_delivered"):
    session: str
    memory: Memory


class PermissionAsked(ConversationEvent, frozen=True, tag="conversation.permission_asked"):
    id: str
    kind: str
    details: ArchivedFile


class PermissionAnswered(ConversationEvent, frozen=True, tag="conversation.permission_answered"):
    """`id` is None when nobody was asked, as an earlier decision covered it."""

    id: str | None
    kind: str
    decision: Decision


class InterruptRequested(ConversationEvent, frozen=True, tag="conversation.interrupt_requested"):
    pass


class TurnEnded(ConversationEvent, frozen=True, tag="conversation.turn_ended"):
    outcome: Outcome
    reason: str | None = None


class TokensUsed(ConversationEvent, frozen=True, tag="conversation.tokens_used"):
    workspace: str
    spend: Spend


class FilesArchived(ConversationEvent, frozen=True, tag="conversation.files_archived"):
    files: tuple[ArchivedFile, ...]


class TurnedIntoTask(ConversationEvent, frozen=True, tag="conversation.turned_into_task"):
    task_id: int


class ConversationEnded(ConversationEvent, frozen=True, tag="conversation.ended"):
    pass
