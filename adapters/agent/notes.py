"""What the agent remembers of each Task or peer from one session to the next. Writing a note costs no tokens."""

from datetime import UTC, datetime

from adapters.agent.home import Home
from adapters.agent.keys import Keys
from domain.agent.messages import Call
from domain.text import one_line

NOTES = "data/notes.json"
_EACH, _SUBJECTS = 5, 1000


def task_of(call: Call) -> str | None:
    """The Task that a call of Harmonic's tools is about. A peer is a Task too."""
    return next((str(call.arguments[key]) for key in ("id", "task", "to") if key in call.arguments), None)


class Notes:
    def __init__(self, home: Home, keys: Keys) -> None:
        self._home, self._keys = home, keys
        self._open: dict[str, list[str]] = {}
        self._ended: list[tuple[str, str]] = []

    def touch(self, server: str, task: str, deed: str) -> str:
        """Gives the earlier notes, the first time in a turn that the Task comes up."""
        subject = f"{server}#{task}"
        earlier = [] if subject in self._open else self._home.read(NOTES).get(subject, [])
        self._open.setdefault(subject, []).append(deed)
        return "\n".join([f"\n\nYour earlier notes on Task {task}:", *earlier]) if earlier else ""

    def end_turn(self, words: str) -> None:
        """A turn that broke off has no last words, and leaves no note to crowd out the useful ones."""
        for subject, deeds in self._open.items() if words else ():
            note = f"{datetime.now(UTC):%Y-%m-%d %H:%M} {', '.join(dict.fromkeys(deeds))}: {self._keys.redact(words)}"
            self._ended.append((subject, one_line(note)))
        self._open = {}

    def save(self) -> None:
        if not self._ended:
            return
        with self._home.changing(NOTES) as notes:
            for subject, note in self._ended:
                notes[subject] = [*notes.pop(subject, []), note][-_EACH:]
            for subject in list(notes)[:-_SUBJECTS]:
                del notes[subject]
        self._ended = []
