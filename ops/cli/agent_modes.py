"""The ways to run the agent that need no prompt loop: -p, --check and --auto."""

import asyncio
from contextlib import aclosing
from pathlib import Path

import msgspec

from adapters.agent import transcript
from adapters.agent.home import Home
from adapters.agent.mcp import HttpServer
from adapters.agent.session import Session as Talk
from adapters.agent.triage import Triage
from adapters.models.request import Request
from domain.agent.messages import Message
from domain.errors import NeedsOperatorError
from ops.cli import terminal
from ops.cli.agent_terminal import TerminalUser
from ops.cli.session import Session, UsageError
from ops.client import Client

CHECKED = "data/checked.json"
"""The built-in Harness profile looks for this file, to know that there is a model."""

_UNFINISHED = {
    "max_turn_requests": "It stopped at maxSteps tool calls. Tell it to go on, or raise maxSteps.",
    "max_tokens": "The reply hit its token limit. Tell it to go on, or raise maxTokens.",
    "refusal": "The model refused to go on.",
}


def service(home: Home, session: Session) -> HttpServer:
    """The data directory's token goes to that directory's service, and to no other address."""
    url, token = (home.settings().server_url or session.client.url).rstrip("/"), home.env.get("HARMONIC_TOKEN")
    if not token and (running := session.directory.running()) and running.url == url:
        token = session.directory.token.read_text()
    if not token:
        raise NeedsOperatorError(
            f"There is no key for {url}. Make one with `harmonic key add`, and set HARMONIC_TOKEN."
        )
    return HttpServer("harmonic", f"{Client(url, token).url}/mcp", {"Authorization": f"Bearer {token.strip()}"})


async def begin(home: Home, session: Session, user: TerminalUser, resume: str | None, *, unattended: bool) -> Talk:
    talk = Talk(home, Path.cwd(), user, resume)
    talk.toolbox.unattended = unattended
    if talk.settings.server_url:
        await talk.toolbox.connect(service(home, session))
    return talk


async def turn(talk: Talk, user: TerminalUser, text: str) -> str:
    with user.listening(talk.steer):
        stop = await talk.turn(text)
    if stop in _UNFINISHED:
        user.notice(_UNFINISHED[stop], "waiting")
    return stop


def once(home: Home, session: Session, text: str, *, resume: bool, unattended: bool) -> int:
    if not text.strip():
        raise UsageError("The prompt is empty.")

    async def run() -> int:
        user, earlier = TerminalUser(quiet=session.json), transcript.latest(home, Path.cwd()) if resume else None
        async with aclosing(await begin(home, session, user, earlier, unattended=unattended)) as talk:
            stop = await turn(talk, user, text)
        used = msgspec.to_builtins(talk.used)
        session.show({"session": talk.id, "stopReason": stop, "answer": talk.last_words, "tokens": used}, "")
        return int(stop != "end_turn")

    return asyncio.run(run())


def check(home: Home, session: Session) -> None:
    async def run() -> dict[str, object]:
        user = TerminalUser()
        async with aclosing(await begin(home, session, user, None, unattended=False)) as talk:
            talk.transcript.kept = False
            with user.listening():
                model = await talk.model()
            await model.ask(Request("Be brief.", [Message("user", "Say OK.")], 16))
        cap = model.profile.budget_usd
        return {
            "home": str(home.path),
            "profile": model.name,
            "model": model.label,
            "url": model.client.endpoint.url,
            "dialect": model.dialect_name,
            "contextTokens": model.window.tokens,
        } | ({} if cap is None else {"spentUsd": round(model.spent, 4), "budgetUsd": cap})

    found = asyncio.run(run())
    with home.changing(CHECKED) as checked:
        checked["model"] = found["model"]
    session.show(found, terminal.lines([terminal.table(None, found.items()), terminal.paint("It answers.", "good")]))


def triage(home: Home, session: Session) -> None:
    """The operator's own token lies on the disk for the CLI's sake. Acting takes a key that was handed over."""

    async def run() -> None:
        user = TerminalUser()
        with user.listening():
            await Triage(home, service(home, session), user, may_act=bool(home.env.get("HARMONIC_TOKEN"))).watch()

    asyncio.run(run())
