"""How fast the password can be guessed."""

from collections import deque
from math import ceil

from domain.errors import HarmonicError
from domain.text import counted

GUESSES = 5
WINDOW_SECONDS = 60


class ThrottledError(HarmonicError):
    code = "THROTTLED"

    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many wrong passwords. Wait {counted(seconds, 'second')}, or run `harmonic open`.")
        self.seconds = seconds


class Throttle:
    """One allowance for everybody: there is one password, and a caller can choose the address it seems to have."""

    def __init__(self) -> None:
        self._guesses: deque[float] = deque(maxlen=GUESSES)

    def admit(self, now: float) -> None:
        """A guess counts as wrong from the moment it arrives, so sending many at once gains nothing."""
        if len(self._guesses) == GUESSES and (wait := self._guesses[0] + WINDOW_SECONDS - now) > 0:
            raise ThrottledError(ceil(wait))
        self._guesses.append(now)

    def forget(self) -> None:
        self._guesses.clear()
