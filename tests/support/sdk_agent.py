"""An agent on the protocol's own SDK, which checks each message against the schema. Its arguments say what it offers.

It answers a prompt with what it knows of its Session, as JSON. To `wait` it asks for a permission first.
"""

import asyncio
import json
import sys

import acp
from acp import schema

OFFERS = sys.argv[1:]


def text(words):
    return schema.TextContentBlock(type="text", text=words)


class Agent:
    def __init__(self):
        self.known = {"model": "small", "mode": "ask", "steers": []}
        self.cancelled = False

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        can = {
            "loadSession": "load" in OFFERS,
            "mcpCapabilities": {"http": "http" in OFFERS},
            "sessionCapabilities": {"resume": {}} if "resume" in OFFERS else {},
        }
        steering = {"steering": {"supported": "steering" in OFFERS}}
        return schema.InitializeResponse(protocol_version=protocol_version, agent_capabilities=can, field_meta=steering)

    async def authenticate(self, method_id, **_):
        self.known["signedIn"] = method_id

    async def new_session(self, mcp_servers=None, **_):
        if "locked" in OFFERS and "signedIn" not in self.known:
            raise acp.RequestError.auth_required()
        return schema.NewSessionResponse(session_id="fresh", **self.opened("new", "old", mcp_servers))

    async def resume_session(self, session_id, mcp_servers=None, **_):
        return schema.ResumeSessionResponse(**self.opened("resume", session_id, mcp_servers))

    async def load_session(self, session_id, mcp_servers=None, **_):
        await self.say(session_id, "Ancient history.")
        return schema.LoadSessionResponse(**self.opened("load", session_id, mcp_servers))

    async def set_config_option(self, config_id, value, **_):
        if value not in ("small", "large"):
            raise acp.RequestError.invalid_params()
        self.known[config_id] = value
        return schema.SetSessionConfigOptionResponse(config_options=self.options)

    async def set_session_mode(self, mode_id, **_):
        if mode_id == "forbidden":
            raise acp.RequestError.invalid_params()
        self.known["mode"] = mode_id

    async def ext_method(self, method, params):
        self.known["steers"].append([method, params["prompt"][0]["text"]])
        return {"outcome": "injected"}

    async def cancel(self, **_):
        self.cancelled = True

    async def prompt(self, session_id, prompt, **_):
        await self.say(session_id, "Let me see.")
        call = {"tool_call_id": "1", "title": "Edit a.txt", "kind": "edit"}
        await self.client.session_update(session_id, schema.ToolCallStart(session_update="tool_call", **call))
        if prompt[0].text == "wait":
            options = [schema.PermissionOption(option_id="yes", name="Yes", kind="allow_once")]
            answer = await self.client.request_permission(session_id, schema.ToolCallUpdate(**call), options)
            self.known["permission"] = answer.outcome.outcome
        await self.say(session_id, json.dumps(self.known))
        return schema.PromptResponse(stop_reason="cancelled" if self.cancelled else "end_turn")

    async def say(self, session_id, words):
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=text(words))
        await self.client.session_update(session_id, chunk)

    def opened(self, how, session_id, servers):
        if session_id != "old":
            raise acp.RequestError.resource_not_found()
        self.known |= {"opened": how, "tools": [[s.name, s.url, s.headers[0].value] for s in servers]}
        return {"config_options": self.options}

    @property
    def options(self):
        choices = [{"value": name, "name": name} for name in ("small", "large")]
        option = {"id": "model", "name": "Model", "category": "model", "type": "select", "options": choices}
        return [option | {"currentValue": self.known["model"]}]


asyncio.run(acp.run_agent(Agent(), use_unstable_protocol=True))
