"""The ACP server, as the protocol's own SDK sees it."""

import asyncio
import sys

import psutil
import pytest
from acp import RequestError, schema, spawn_agent_process

from tests.support.scripted_model import Answer, use
from tests.support.service import HARMONIC
from tests.support.waiting import eventually

TOOL_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("sums")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run()
"""


class Editor:
    def __init__(self):
        self.updates, self.asked = [], []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, options, session_id, tool_call, **_):
        self.asked.append(tool_call.kind)
        (option,) = (option.option_id for option in options if option.kind == "allow_always")
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=option))

    def text(self, kind):
        return "".join(update.content.text for update in self.updates if update.session_update == f"{kind}_chunk")


def saying(text):
    return [schema.TextContentBlock(type="text", text=text)]


def talk(stage, script):
    async def run():
        async with spawn_agent_process(editor, *HARMONIC, "agent", "--acp", env=stage.env) as (agent, _):
            hello = await agent.initialize(protocol_version=1)
            assert (hello.agent_capabilities.load_session, hello.field_meta) == (
                True,
                {"steering": {"supported": True}},
            )
            await script(agent)

    editor = Editor()
    asyncio.run(run())
    return editor


def test_an_editor_chooses_a_model_lends_a_tool_and_loads_the_session_later(stage, model):
    stage.set(model="local")
    model.steps = [use("sums_add", a=1, b=2), use("sums_add", a=40, b=2), Answer("It is\u2028so.", thought="Easy.")]
    sums = schema.McpServerStdio(name="sums", command=sys.executable, args=["-c", TOOL_SERVER], env=[])
    ids = []

    async def first(agent):
        opened = await agent.new_session(cwd=str(stage.cwd), mcp_servers=[sums])
        ids.append(session := opened.session_id)
        assert "test" in [option.value for option in opened.config_options[0].options]
        with pytest.raises(RequestError, match="model is one of"):
            await agent.set_config_option(config_id="model", session_id=session, value="nope")
        await agent.set_config_option(config_id="model", session_id=session, value="test")
        assert (await agent.prompt(session_id=session, prompt=saying("Add them"))).stop_reason == "end_turn"

    editor = talk(stage, first)
    assert (editor.asked, editor.text("agent_message")) == (["other"], "It is\u2028so.")
    assert model.requests[-1]["messages"][-1]["content"] == "42"

    editor = talk(stage, lambda agent: agent.load_session(cwd=str(stage.cwd), session_id=ids[0], mcp_servers=[]))
    assert (editor.text("user_message"), editor.text("agent_message")) == ("Add them", "It is\u2028so.")


def test_a_turn_is_steered_and_cancelled_while_a_command_runs(stage, model):
    wait = "echo $$ > {0}; until [ -e go-{0} ]; do sleep 0.02; done"
    model.steps = [use("run", command=wait.format("a")), use("run", command=wait.format("b")), "Fine"]

    async def script(agent):
        async def reached(name):
            file = stage.cwd / name
            return int(await asyncio.to_thread(eventually, lambda: file.exists() and file.read_text(), name))

        session = (await agent.new_session(cwd=str(stage.cwd), mcp_servers=[])).session_id
        steer = {"sessionId": session, "prompt": [{"type": "text", "text": "Use blue"}]}
        assert await agent.ext_method("session/steering", steer) == {"outcome": "promptRequired"}
        turn = asyncio.create_task(agent.prompt(session_id=session, prompt=saying("Paint")))
        await reached("a")
        assert await agent.ext_method("session/steering", steer) == {"outcome": "injected"}
        (stage.cwd / "go-a").touch()
        pid = await reached("b")
        assert model.requests[1]["messages"][-1] == {"role": "user", "content": "Use blue"}
        await agent.cancel(session_id=session)
        assert ((await turn).stop_reason, psutil.pid_exists(pid)) == ("cancelled", False)
        assert (await agent.prompt(session_id=session, prompt=saying("Stop there"))).stop_reason == "end_turn"

    talk(stage, script)
    assert "Interrupted" in model.heard()
