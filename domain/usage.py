"""What an agent consumed."""

from domain.log import Value


class Tokens(Value, frozen=True):
    """The four counts do not overlap: `input` leaves out what was read from the cache or written to it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*(ours + theirs for ours, theirs in zip(self._counts, other._counts, strict=True)))

    def beyond(self, other: "Tokens") -> "Tokens":
        """By how much each count exceeds the other's, if it does."""
        return Tokens(*(max(0, ours - theirs) for ours, theirs in zip(self._counts, other._counts, strict=True)))

    @property
    def total(self) -> int:
        return sum(self._counts)

    @property
    def _counts(self) -> tuple[int, int, int, int]:
        return self.input, self.output, self.cache_read, self.cache_write
