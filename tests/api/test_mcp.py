import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from websockets.exceptions import ConnectionClosed

from domain.access.drafts import MAX_DRAFTS
from tests.support.callers import client, code_of, new_key, whole_log
from tests.support.repo import Repo
from tests.support.service import Task
from tests.support.sockets import socket
from tests.support.waiting import eventually


class Tools:
    """The wire as agents of today speak it."""

    def __init__(self, service, key):
        self.key, self.http = key, client(service, key)

    def post(self, method, **params):
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
        return self.http.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers
        )

    @property
    def names(self):
        return {tool["name"] for tool in self.post("tools/list").json()["result"]["tools"]}

    def call(self, name, /, **arguments):
        result = self.post("tools/call", name=name, arguments=arguments).json()["result"]
        return result["isError"], result["content"][0]["text"]

    def use(self, name, /, **arguments):
        failed, text = self.call(name, **arguments)
        assert not failed, text
        return json.loads(text) if text[0] in "[{" else text

    def refusal(self, name, /, **arguments):
        failed, text = self.call(name, **arguments)
        assert failed, text
        return text


@pytest.fixture
def working(service, workspace, gate):
    """A Task whose agent waits at the gate, and the tools that this agent's key opens."""
    task = workspace.task(f"{gate}\ncommit('done.txt', 'yes')")
    gate.reached()
    server = task.script.turns[0]["mcp"]
    assert server["url"] == f"{service.url}/mcp"
    return task, Tools(service, server["headers"]["Authorization"].removeprefix("Bearer "))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_mcp_librarys_client_reads_and_finishes_a_task(service, working, gate, mode):
    task, tools = working

    async def converse():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {tools.key}"}, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{service.url}/mcp", http_client=http), mode=mode) as agent,
        ):
            listed, own = await agent.list_tools(), await agent.call_tool("get_task", {})
            return listed, own, await agent.call_tool("finish_task", {"summary": "All of it is there."})

    with ThreadPoolExecutor(1) as thread:  # A browser test may have left a loop running in this one.
        listed, own, finished = thread.submit(asyncio.run, converse()).result()

    assert [tool.name for tool in listed.tools] == [
        "finish_task",
        "escalate_task",
        "get_task",
        "list_tasks",
        "create_task",
    ]
    assert "anyOf" not in json.dumps([tool.input_schema for tool in listed.tools])
    assert json.loads(own.content[0].text)["id"] == task.id
    assert not finished.is_error
    gate.open()
    task.ends()
    assert f'"actor":"agent:{task.id}"' in (log := whole_log(service)) and tools.key not in log


def test_an_agent_hands_its_task_to_a_person(working, gate):
    task, tools = working
    assert "missing required field `reason`" in tools.refusal("escalate_task")
    tools.use("escalate_task", reason="Which currency is meant?")
    gate.open()

    assert "Which currency is meant?" in task.ends("ESCALATED")["waitingOn"]


def test_an_agents_key_touches_no_other_task_and_no_setting_and_dies_with_the_attempt(
    service, workspace, working, gate, tmp_path
):
    task, tools = working
    elsewhere = service.workspace(Repo.create(tmp_path / "other repo"))
    neighbour, stranger = workspace.task(draft=True), elsewhere.task(draft=True)

    assert [found["id"] for found in tools.use("list_tasks")["tasks"]] == [task.id, neighbour.id]
    assert tools.use("get_task", id=neighbour.id)["state"] == "DRAFT"
    assert f"no Task {stranger.id}." in tools.refusal("get_task", id=stranger.id)
    assert "unknown field" in tools.refusal("list_tasks", workspace=elsewhere.name)
    assert "unknown field" in tools.refusal("finish_task", summary="Done", id=neighbour.id)
    assert "unknown field" in tools.refusal("escalate_task", reason="No", id=neighbour.id)
    for more in ({"workspace": elsewhere.name}, {"draft": False}, {"settings": {"attempts.max": 99}}):
        assert "unknown field" in tools.refusal("create_task", prompt="More", **more)
    for name in ("queue_task", "cancel_task", "edit_task"):
        assert "no tool" in tools.refusal(name, id=neighbour.id)
    for query in (
        "{ position }",
        f"mutation {{ cancelTask(id: {neighbour.id}) {{ id }} }}",
        f'mutation {{ setSetting(key: "attempts.max", value: 99, workspace: "{workspace.name}") {{ key }} }}',
    ):
        assert code_of(tools.http.post("/graphql", json={"query": query})) == "FORBIDDEN"
    for path in ("/", "/events", "/session", f"/tasks/{task.id}/diff", f"/tasks/{neighbour.id}/files/prompt.md"):
        assert tools.http.get(path).status_code == 403
    with pytest.raises(ConnectionClosed), socket(service) as opened:
        opened.init(Authorization=f"Bearer {tools.key}")
    assert neighbour["state"] == stranger["state"] == "DRAFT"
    assert f'"actor":"agent:{task.id}"' not in whole_log(service)

    gate.open()
    task.ends()
    eventually(lambda: tools.post("tools/list").status_code == 401, "the key to die")


def test_an_attempt_can_write_only_so_many_drafts_even_all_at_once(service, workspace, working):
    _, tools = working
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: tools.call("create_task", prompt=f"Idea {n}"), range(MAX_DRAFTS + 4)))

    assert [text for failed, text in answers if failed] == [
        f"An Attempt can create {MAX_DRAFTS} Tasks. Put any further ideas in your summary."
    ] * 4
    assert [found["workspace"] for found in tools.use("list_tasks", states=["draft"])["tasks"]] == [
        workspace.name
    ] * MAX_DRAFTS


def test_an_operators_key_takes_a_task_from_draft_to_merge(service, workspace):
    tools, script = Tools(service, new_key(service)["secret"]), service.script("commit('a.txt', 'a')")
    assert {"steer_task", "accept_task", "reject_task", "retry_task", "cancel_task"} <= tools.names
    assert not {"finish_task", "set_setting", "add_key"} & tools.names
    assert workspace.name in [found["name"] for found in tools.use("list_workspaces")]

    made = tools.use("create_task", workspace=workspace.name, prompt=str(script), draft=True, priority="HIGH")
    assert tools.use("edit_task", id=made["id"], title="By a tool")["title"] == "By a tool"
    assert "no argument 'tilte'" in tools.refusal("edit_task", id=made["id"], tilte="x")
    assert "$id" in tools.refusal("queue_task")
    assert "is draft" in tools.refusal("retry_task", id=made["id"])
    tools.use("queue_task", id=made["id"])

    Task(service, made["id"]).ends()
    assert tools.use("get_task", id=made["id"])["priority"] == "HIGH"


def test_a_read_only_key_has_only_the_tools_that_read(service, workspace):
    tools, task = Tools(service, new_key(service, read_only=True)["secret"]), workspace.task(draft=True)

    assert tools.names == {"get_task", "list_tasks", "list_workspaces"}
    assert "no tool" in tools.refusal("queue_task", id=task.id)
    assert tools.use("list_tasks", workspace=workspace.name)["tasks"][0]["state"] == "DRAFT"
    assert Tools(service, None).post("tools/list").status_code == 401
