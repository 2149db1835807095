"""A Conversation as GraphQL shows it."""

from datetime import datetime
from enum import Enum

import strawberry

from api.graphql.context import Info
from api.graphql.costs import Cost
from domain.archive import Folder
from domain.conversations import state
from domain.conversations.history import reply_of, words_of
from domain.conversations.settings import RULE_KINDS, RULES
from domain.conversations.state import ConversationState
from domain.setup.scope import Scope
from domain.setup.state import Setup


@strawberry.enum(description="ONCE, CONVERSATION and RULE all allow it; the last two also allow its kind from now on.")
class PermissionDecision(Enum):
    DENY = "deny"
    ONCE = "once"
    CONVERSATION = "conversation"
    RULE = "rule"


@strawberry.type(description="Agents in this Workspace's Conversations take this kind of action without asking.")
class PermissionRule:
    workspace: str
    kind: str

    @classmethod
    def all(cls, setup: Setup, workspace: str | None) -> list["PermissionRule"]:
        names = [workspace] if workspace is not None else sorted(setup.workspaces)
        return [cls(workspace=name, kind=kind) for name in names for kind in dict.fromkeys(Scope(setup, name)[RULES])]


@strawberry.type(description="What the agent wants to do. Its turn waits for the answer.")
class PermissionRequest:
    id: str
    kind: str
    title: str
    details: str = strawberry.field(description="The command, the change or the arguments.")
    can_be_rule: bool

    @classmethod
    def of(cls, question: state.Question, folder: Folder) -> "PermissionRequest":
        preview = folder.preview(question.file)
        title, _, details = (preview.text if preview else question.kind).partition("\n")
        kind = question.kind
        return cls(id=question.id, kind=kind, title=title, details=details, can_be_rule=kind in RULE_KINDS)


@strawberry.type(description="One message of the operator's, and what the agent did about it.")
class ConversationTurn:
    turn: strawberry.Private[state.Turn]
    folder: strawberry.Private[Folder]
    number: int
    at: datetime
    outcome: str | None = strawberry.field(description="finished, interrupted or failed. Null while it runs.")
    reason: str | None = strawberry.field(description="Why it did not finish.")
    memory: str | None = strawberry.field(
        description="How the agent knew the turns before: new, kept, restored, retold."
    )
    transcript: str = strawberry.field(description="Follow it at /conversations/ID/updates/TRANSCRIPT?follow=1.")

    @classmethod
    def of(cls, turn: state.Turn, folder: Folder) -> "ConversationTurn":
        shown = {name: getattr(turn, name) for name in ("number", "at", "outcome", "reason", "memory", "transcript")}
        return cls(turn=turn, folder=folder, **shown)

    @strawberry.field
    def said(self) -> str:
        return words_of(self.folder, self.turn)

    @strawberry.field(description="What the agent has said so far, without its thoughts and tool calls.")
    async def reply(self) -> str:
        return await reply_of(self.folder, self.turn)


@strawberry.type(description="A chat with an agent in a Workspace's directory. It is not queued, verified or merged.")
class Conversation:
    chat: strawberry.Private[state.Conversation]
    folder: strawberry.Private[Folder]
    id: int
    workspace: str
    title: str | None
    harness: str
    model: str | None
    state: ConversationState
    started_at: datetime
    turn_count: int
    agent_running: bool
    allowed: list[str] = strawberry.field(description="The kinds of action that were allowed for this Conversation.")
    tasks: list[int] = strawberry.field(description="The Tasks that were made of it.")

    @strawberry.field(description="Oldest first.")
    def turns(self, last: int | None = None) -> list[ConversationTurn]:
        turns = self.chat.turns if last is None else self.chat.turns[max(0, len(self.chat.turns) - last) :]
        return [ConversationTurn.of(turn, self.folder) for turn in turns]

    @strawberry.field
    def request(self) -> PermissionRequest | None:
        return PermissionRequest.of(self.chat.pending, self.folder) if self.chat.pending else None

    @strawberry.field
    async def cost(self, info: Info) -> Cost:
        return Cost.of(self.chat.spending, await info.context.backend.journal.setup())

    @strawberry.field(description="Its complete Archive files. Each is at /conversations/ID/files/NAME.")
    def files(self) -> list[str]:
        return [file.name for file in self.chat.files]


def shown(info: Info, chat: state.Conversation) -> Conversation:
    same = ("id", "workspace", "title", "harness", "model", "state", "started_at")
    return Conversation(
        chat=chat,
        folder=info.context.backend.archive.of_conversation(chat.workspace, chat.id),
        turn_count=len(chat.turns),
        agent_running=chat.attended,
        allowed=list(chat.allowed),
        tasks=list(chat.tasks),
        **{name: getattr(chat, name) for name in same},
    )
