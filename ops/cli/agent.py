"""harmonic agent"""

import asyncio
import os
import sys
from typing import Annotated, Literal

from cyclopts import Parameter

from adapters.agent.home import Home
from ops.cli.session import Session, UsageError


def agent(
    *,
    prompt: Annotated[
        str | None,
        Parameter(
            name=["--prompt", "-p"], allow_leading_hyphen=True, help="Do this and exit. `-` reads it from stdin."
        ),
    ] = None,
    acp: Annotated[bool, Parameter(help="Serve the Agent Client Protocol on stdin and stdout.")] = False,
    auto: Annotated[bool, Parameter(help="Watch the service, and triage escalations and drafts.")] = False,
    check: Annotated[bool, Parameter(help="Find the model, see that it answers, and exit.")] = False,
    update: Annotated[bool, Parameter(help="Reinstall Harmonic from `updateUrl`, and exit.")] = False,
    resume: Annotated[bool, Parameter(help="Go on with this folder's last session.")] = False,
    yes: Annotated[bool, Parameter(name=["--yes", "-y"], help="Edit and run commands without asking.")] = False,
    model: Annotated[str | None, Parameter(help="A profile's name, or `auto`.")] = None,
    server: Annotated[str | None, Parameter(help="The Harmonic service, whose tools it then has.")] = None,
    toolcalling: Annotated[Literal["strict", "dynamic"] | None, Parameter(help="How calls are written.")] = None,
    session: Session = Session(),
) -> int:
    """Harmonic's own coding agent, for local models and API keys. Its settings are in HARNESS_HOME, else in
    ~/.harmonic-agent."""
    if sum((prompt is not None, acp, auto, check, update)) > 1:
        raise UsageError("Give only one of -p, --acp, --auto, --check and --update.")
    options = {"model": model, "serverUrl": server, "toolCalling": toolcalling}
    home = Home(os.environ, {key: value for key, value in options.items() if value})
    if acp:
        from adapters.agent.acp import Server

        asyncio.run(Server(home).serve())
        return 0

    from adapters.agent.update import update as reinstall
    from ops.cli import agent_modes

    if update:
        session.show({"updated": True}, reinstall(home.settings().update_url))
    elif auto:
        agent_modes.triage(home, session)
    elif check:
        agent_modes.check(home, session)
    elif prompt is None and sys.stdin.isatty():
        from ops.cli.agent_chat import Chat

        Chat(home, session, unattended=yes).run(resume=resume)
    else:
        text = sys.stdin.buffer.read() if prompt in (None, "-") else os.fsencode(str(prompt))
        return agent_modes.once(home, session, text.decode("utf-8-sig", "replace"), resume=resume, unattended=yes)
    return 0
