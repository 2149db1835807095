"""Making a history fit a model's window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from domain.agent.messages import Message
from domain.agent.settings import Compaction

UNKNOWN_WINDOW = 40_000
_BYTES_PER_TOKEN = 3
"""Prose has about four and code three. Guessing high matters, as some servers cut a long prompt without a word."""
_TELLING = 400
"""A shorter prompt is mostly what the server's template adds, and says nothing of a long one."""


def guess(content: object) -> int:
    data = msgspec.json.encode(content)
    rest = len(data.translate(None, b"0123456789"))  # Many models spend a token on each digit.
    return len(data) - rest + math.ceil(rest / _BYTES_PER_TOKEN)


@dataclass
class Window:
    tokens: int
    source: str
    reply: int
    rules: Compaction
    density: float = 1
    """Real tokens for each that `guess` counts, once the server has shown it to be more than one."""

    def size(self, content: object) -> int:
        return math.ceil(guess(content) * self.density)

    def learn(self, content: object, real: int) -> None:
        if (guessed := guess(content)) >= _TELLING:
            self.density = max(1, real / guessed)

    @property
    def limit(self) -> int:
        """A longer prompt is compacted."""
        reserve = self.rules.reserve_tokens or min(max(self.reply, 3000), self.tokens // 3)
        return self.tokens - min(reserve, self.tokens * 3 // 4)

    @property
    def output_characters(self) -> int:
        """For one tool's result."""
        return min(30_000, self.tokens * _BYTES_PER_TOKEN // 6)

    def recent(self, history: Sequence[Message], room: int) -> int:
        """Where the part that is kept word for word starts. A call is never parted from its result."""
        room = min(room, self.rules.keep_recent_tokens or self.tokens // 4)
        start = len(history)
        for index in reversed(range(len(history))):
            if (room := room - self.size(history[index])) < 0:
                break
            if history[index].role != "tool":
                start = index
        return start
