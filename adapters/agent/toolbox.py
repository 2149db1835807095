"""Carrying out a model's call. Whatever goes wrong becomes a result that the model can learn from."""

from adapters.agent.bounded import Bounded
from adapters.agent.keys import Keys
from adapters.agent.mcp import Server
from adapters.agent.notes import Notes, task_of
from adapters.agent.user import Tool, User
from domain.agent.dialects import typed
from domain.agent.messages import Call, Message, ToolSpec
from domain.errors import ForbiddenError, HarmonicError, unknown


class Toolbox:
    def __init__(self, user: User, keys: Keys, notes: Notes) -> None:
        self.tools: list[Tool] = []
        self.unattended = False
        self._user, self._keys, self._notes = user, keys, notes
        self._servers: list[Server] = []

    @property
    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in self.tools]

    async def connect(self, server: Server) -> None:
        self._servers.append(server)
        self._keys.add(server.secrets)
        try:
            self.tools += await server.open()
        except HarmonicError as error:
            self._user.notice(f"{error} Going on without its tools.")

    async def disconnect(self) -> None:
        self.tools = [tool for tool in self.tools if not tool.server]
        while self._servers:
            await self._servers.pop().close()

    def kind(self, call: Call) -> str:
        return next((tool.kind for tool in self.tools if tool.spec.name == call.name), "other")

    async def use(self, call: Call, limit: int) -> Message:
        self._user.calling(call, self.kind(call))
        text, failed = "Interrupted.", True
        try:
            text, failed = await self._run(call), False
        except (HarmonicError, OSError, ValueError, RuntimeError) as error:  # The last is for a loop of links.
            text = str(error)
        finally:
            text = str(Bounded(limit).add(self._keys.hide(text).encode(errors="replace"))) or "(nothing)"
            self._user.called(call, text, failed)
        return Message("tool", text, answers=call.id, failed=failed)

    async def _run(self, call: Call) -> str:
        tools = {tool.spec.name: tool for tool in self.tools}
        # Prompts name a server's tools without the server's name in front.
        meant = [tool for name, tool in tools.items() if name.endswith(f"_{call.name}")]
        if not (tool := tools.get(call.name) or (meant[0] if len(meant) == 1 else None)):
            raise unknown("tool", call.name, tools, f"There are: {', '.join(tools)}.")
        arguments = typed(call.arguments, tool.spec.schema)
        if not (self.unattended or tool.harmless(arguments) or await self._user.permits(call, tool.kind)):
            raise ForbiddenError("The user did not allow this. Do not try it another way: go on without it, or ask.")
        result = await tool.run(arguments)
        if tool.server and (task := task_of(call)):
            result += self._notes.touch(tool.server, task, call.name)
        return result
