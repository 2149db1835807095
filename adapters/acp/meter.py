"""Counting an agent's tokens. Replies tell of whole turns, late; its own log tells of each call, as it is made."""

from typing import Any

import msgspec

from domain.setup.harness import Harness
from domain.usage import Tokens

ByModel = dict[str | None, Tokens]


class _Figures(msgspec.Struct, rename="camel"):
    total_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    thought_tokens: int | None = None
    cached_read_tokens: int | None = None
    cached_input_tokens: int | None = None
    cached_write_tokens: int | None = None

    def tokens(self, input_includes_cached: bool | None) -> Tokens:
        """Agents disagree on which counts are parts of others. What the profile does not say, the total shows."""
        counts = (self.input_tokens, self.output_tokens, self.thought_tokens, self.cached_write_tokens)
        given, output, thought, written = (max(0, count or 0) for count in counts)
        read = max(0, self.cached_read_tokens or self.cached_input_tokens or 0)
        if input_includes_cached is None:
            input_includes_cached = self.total_tokens in (given + output, given + output + thought)
        fresh = max(0, given - read - written) if input_includes_cached else given
        if self.total_tokens == fresh + read + written + output + thought:
            output += thought
        return Tokens(fresh, output, read, written)


class _ModelFigures(msgspec.Struct):
    model: str
    token_count: _Figures


class Meter:
    """Both sources count the same tokens, so the higher of the two stands."""

    def __init__(self, harness: Harness) -> None:
        self.model: str | None = None
        """The Model that did most of the work, by the agent's own account."""
        self._harness = harness
        self._replied = self._logged = self._counted = Tokens()
        self._totals: ByModel = {}
        self._untaken: ByModel = {}

    def take(self) -> ByModel:
        taken, self._untaken = self._untaken, {}
        return taken

    def count_call(self, model: str | None, tokens: Tokens) -> None:
        self._logged += tokens
        self._count(model, self._logged)

    def count_reply(self, reply: dict[str, Any]) -> None:
        if self._harness.usage_covers == "last-call":
            return
        model, tokens = None, None
        match reply:
            # Unlike `usage`, this list has the calls of subagents and for titles too.
            case {"_meta": {"quota": {"model_usage": list(rows)}}} if listed := _read(rows, list[_ModelFigures]):
                each = {row.model: row.token_count.tokens(self._harness.input_includes_cached) for row in listed}
                model = max(each, key=lambda name: each[name].total)
                tokens = sum(each.values(), Tokens()) if each[model].total else None
        if (figures := _read(reply.get("usage"), _Figures)) and figures != _Figures():
            usage = figures.tokens(self._harness.input_includes_cached)
            tokens = tokens if tokens and tokens.total > usage.total else usage
        if tokens:
            self._replied = tokens if self._harness.usage_covers == "process" else self._replied + tokens
            self._count(model, self._replied)

    def _count(self, model: str | None, so_far: Tokens) -> None:
        model = model.partition("[")[0] if model else self.model  # Claude adds the size of the window: name[1m].
        gain = so_far.beyond(self._counted)
        if gain.total or not self._totals:
            self._counted += gain
            for tally in (self._totals, self._untaken):
                tally[model] = tally.get(model, Tokens()) + gain
            self.model = max(self._totals, key=lambda name: self._totals[name].total)


def _read(data: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(data, shape, strict=False)
    except msgspec.ValidationError:
        return None  # Figures that cannot be read were not reported, and the cost shows as incomplete.
