"""The agent in a terminal: prompts, and slash commands."""

import asyncio
import readline  # noqa: F401 - it gives `input` line editing and history
from pathlib import Path

import msgspec

from adapters.agent import transcript
from adapters.agent.home import Home
from adapters.agent.session import Session as Talk
from adapters.agent.update import update
from domain.errors import HarmonicError, unknown
from ops.cli import agent_modes, terminal
from ops.cli.agent_terminal import TerminalUser
from ops.cli.session import Session

_SETTINGS = {"/model": "model", "/thinking": "thinking", "/toolcalling": "toolCalling", "/server": "serverUrl"}
_COMMANDS = {
    "/model [NAME]": "Show the profiles, or choose one.",
    "/thinking [off|low|medium|high]": "How long the model may reason.",
    "/toolcalling [strict|dynamic]": "How it writes tool calls.",
    "/server [URL]": "The Harmonic service, whose tools it then has.",
    "/status": "The model, how full its window is, and what it has spent.",
    "/compact": "Put a summary in place of the older history.",
    "/new": "Start a new session.",
    "/update": "Reinstall Harmonic.",
    "/help": "This list.",
    "/exit": "Leave. So does Ctrl-D.",
}


class Chat:
    def __init__(self, home: Home, session: Session, *, unattended: bool) -> None:
        self._home, self._session, self._unattended = home, session, unattended
        self._user = TerminalUser()
        self._talk: Talk

    def run(self, *, resume: bool) -> None:
        with asyncio.Runner() as runner:
            earlier = transcript.latest(self._home, Path.cwd()) if resume else None
            self._talk = runner.run(self._begin(earlier))
            self._user.notice("Type while it works to steer it. Ctrl-C stops a turn. /help lists the commands.")
            self._user.say(self._talk.last_words)
            try:
                self._loop(runner)
            finally:
                runner.run(self._talk.aclose())

    def _loop(self, runner: asyncio.Runner) -> None:
        while True:
            try:
                self._user.end_line()
                if (line := input("> ").encode(errors="replace").decode().strip()) in ("/exit", "/quit"):
                    return None
                if line:
                    runner.run(self._obey(line))
            except EOFError:
                return print()
            except KeyboardInterrupt:
                self._user.notice("\nStopped.")
            except HarmonicError as error:
                self._user.notice(str(error), "bad")

    async def _begin(self, earlier: str | None) -> Talk:
        return await agent_modes.begin(self._home, self._session, self._user, earlier, unattended=self._unattended)

    async def _obey(self, line: str) -> None:
        word, _, value = line.partition(" ")
        if not (word.startswith("/") and word[1:].isalpha()):  # A prompt may start with a path.
            await agent_modes.turn(self._talk, self._user, line)
            return
        with self._user.listening():
            if shown := await self._command(word, value.strip()):
                self._user.notice(shown, "plain")

    async def _command(self, word: str, value: str) -> str:
        talk = self._talk
        match word:
            case _ if word in _SETTINGS:
                return await self._setting(_SETTINGS[word], value)
            case "/status":
                model = await talk.model()
                spent = f", ${model.spent:.2f} spent" if model.profile.price else ""
                return f"{model.label}: {self._user.fill[0]} of {model.window.tokens} tokens{spent}. Session {talk.id}."
            case "/compact":
                return "" if await talk.compact() else "There is nothing old enough to compact."
            case "/new":
                self._talk = await self._begin(None)
                await talk.aclose()
                return "This is a new session."
            case "/update":
                return update(talk.settings.update_url)
            case "/help":
                return terminal.table(None, _COMMANDS.items())
        raise unknown("command", word, (usage.split()[0] for usage in _COMMANDS), "/help lists them.")

    async def _setting(self, key: str, value: str) -> str:
        if value:
            self._home.save(**{key: value})
            self._home.options[key] = value
            self._talk.configure(self._home.settings())
            if key == "serverUrl":
                await self._talk.toolbox.disconnect()
                await self._talk.toolbox.connect(agent_modes.service(self._home, self._session))
        settings = self._talk.settings
        (now,) = (getattr(settings, f.name) for f in msgspec.structs.fields(settings) if f.encode_name == key)
        choices = f" (of auto, {', '.join(settings.models)})" if key == "model" else ""
        return f"{key}: {now or 'not set'}{choices}"
