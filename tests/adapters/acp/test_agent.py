"""Our client against an agent that is built on the protocol's own SDK."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from adapters.acp.agent import Agent
from adapters.acp.transcript import read_updates
from adapters.children import MARK
from domain.errors import NeedsOperatorError
from domain.setup.harness import Harness

pytestmark = pytest.mark.anyio

SDK_AGENT = (sys.executable, "-P", str(Path(__file__).parents[2] / "support/sdk_agent.py"))
TOOLS = ("http://127.0.0.1/mcp", "key")


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Operator:
    def __init__(self):
        self.asked, self.answers = asyncio.Queue(), asyncio.Queue()

    async def permit(self, kind):
        self.asked.put_nowait(kind)
        return await self.answers.get()


@pytest.fixture
def operator():
    return Operator()


@pytest.fixture
def launch(tmp_path, operator):
    @asynccontextmanager
    async def launched(*offers, **profile):
        harness = Harness((*SDK_AGENT, *offers), **{"unattended": {"mode": "anything"}} | profile)
        transcript = (tmp_path / "transcript").open("wb")
        agent = await Agent.launch(harness, tmp_path, {MARK: f"{tmp_path}/"}, transcript, operator.permit)
        try:
            yield agent
        finally:
            await agent.close()

    return launched


async def known(agent):
    return json.loads((await agent.prompt("tell")).last_words)


def said(tmp_path, kind):
    return [update.text for update in read_updates((tmp_path / "transcript").read_bytes()) if update.kind == kind]


async def test_a_whole_turn_with_tools_a_permission_and_a_steer(launch, operator, tmp_path):
    async with launch("http", "steering") as agent:
        assert not await agent.open_session("large", tools=TOOLS)
        assert not await agent.steer("Too early")
        turn = asyncio.create_task(agent.prompt("wait"))
        assert await operator.asked.get() == "edit"
        assert await agent.steer("Use tabs")
        operator.answers.put_nowait(True)
        reply = await turn
        assert (reply.stop_reason, agent.session_id, agent.model) == ("end_turn", "fresh", "large")
        assert agent.take_usage_by_model() == {}
    assert json.loads(reply.last_words) == {
        "opened": "new",
        "model": "large",
        "mode": "anything",
        "tools": [["harmonic", "http://127.0.0.1/mcp", "Bearer key"]],
        "steers": [["session/steering", "Use tabs"]],
        "permission": "selected",
    }
    assert said(tmp_path, "prompt") == ["wait", "Use tabs"]


@pytest.mark.parametrize(
    ("offers", "session", "opened"),
    [(("resume", "load"), "old", "resume"), (("load",), "old", "load"), (("resume", "load"), "forgotten", "new")],
)
async def test_a_session_is_restored_the_best_way_there_is_and_set_up_again(launch, tmp_path, offers, session, opened):
    async with launch("http", *offers, default_model="large") as agent:
        assert await agent.open_session(None, resume=session, tools=TOOLS) == (opened != "new")
        assert agent.session_id == ("fresh" if opened == "new" else "old")
        told = await known(agent)
    assert (told["opened"], told["model"], told["mode"], len(told["tools"])) == (opened, "large", "anything", 1)
    assert "Ancient history." not in said(tmp_path, "message")


async def test_an_agent_that_offers_nothing_is_given_nothing_and_can_be_interrupted(launch, operator):
    async with launch(attended={"mode": "careful"}) as agent:
        assert not await agent.open_session(None, resume="old", tools=TOOLS, unattended=False)
        turn = asyncio.create_task(agent.prompt("wait"))
        await operator.asked.get()
        assert not await agent.steer("Use tabs")
        agent.interrupt()
        reply = await turn
    told = json.loads(reply.last_words)
    assert (reply.stop_reason, told["permission"], told["tools"], told["mode"]) == (
        "cancelled",
        "cancelled",
        [],
        "careful",
    )


async def test_a_refused_model_stops_the_work_and_names_those_on_offer(launch):
    async with launch() as agent:
        with pytest.raises(NeedsOperatorError, match="refused the Model 'huge'.*Choose one of small, large"):
            await agent.open_session("huge")


async def test_an_agent_is_told_to_use_its_key_and_may_refuse_a_mode(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy")
    signing = {"pass_env": ("MY_KEY",), "sign_in_env": ("MY_KEY",), "sign_in_method": "api-key"}
    async with launch("locked", unattended={"mode": "forbidden"}, attended={"mode": "careful"}, **signing) as agent:
        await agent.open_session(None)
        told = await known(agent)
    assert (told["signedIn"], told["mode"]) == ("api-key", "careful")
    assert "refused mode = forbidden" in "".join(said(tmp_path, "stderr"))


async def test_an_agent_without_a_key_says_how_to_sign_in(launch):
    async with launch("locked", sign_in="mine login", sign_in_env=("MY_KEY",), sign_in_method="api-key") as agent:
        with pytest.raises(NeedsOperatorError, match="not signed in.*`mine login`"):
            await agent.open_session(None)
