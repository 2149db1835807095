"""Settings for Conversations."""

from typing import Literal, get_args

from domain.setup.setting import PER_WORKSPACE, Level, Setting
from domain.setup.settings import Minutes

RuleKind = Literal["read", "edit", "execute", "fetch"]
RULE_KINDS: tuple[RuleKind, ...] = get_args(RuleKind)

RULES = Setting[tuple[RuleKind, ...]](
    "conversations.permissionRules",
    tuple[RuleKind, ...],
    (),
    (Level.WORKSPACE,),
    "The kinds of action that an agent in a Conversation may take without asking: read, edit, execute or fetch.",
)
IDLE_MINUTES = Setting[float](
    "conversations.idleMinutes",
    Minutes,
    15,
    PER_WORKSPACE,
    "How long a Conversation's agent is kept running between turns. The next message starts it again.",
)
