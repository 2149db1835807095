"""Telling an ACP client what happens in one of its sessions, and asking it for permission."""

from collections.abc import Sequence
from typing import Any

from adapters.agent.rpc import Peer
from adapters.agent.user import title
from domain.agent.messages import Call
from domain.text import one_line

_OPTIONS = {"allow_once": "Allow", "allow_always": "Allow this tool in this session", "reject_once": "Refuse"}


class AcpUser:
    def __init__(self, peer: Peer) -> None:
        self.session_id = ""
        self._peer = peer
        self._always: set[str] = set()

    def chunk(self, kind: str, text: str) -> None:
        self._update(f"{kind}_chunk", content={"type": "text", "text": text})

    def say(self, text: str) -> None:
        self.chunk("agent_message", text)

    def think(self, text: str) -> None:
        self.chunk("agent_thought", text)

    def notice(self, text: str) -> None:
        self.think(f"[{text}]\n")  # As a message, it would be taken for part of the answer.

    def calling(self, call: Call, kind: str) -> None:
        self._update("tool_call", **_described(call, kind), status="in_progress")

    def called(self, call: Call, result: str, failed: bool) -> None:
        content: list[dict[str, Any]] = [{"type": "content", "content": {"type": "text", "text": result}}]
        match call.name, call.arguments:
            case "edit", {"path": path, "old": old, "new": new} if not failed:
                content.append({"type": "diff", "path": path, "oldText": old, "newText": new})
        self._update(
            "tool_call_update", toolCallId=call.id, status="failed" if failed else "completed", content=content
        )

    def filled(self, used: int, size: int) -> None:
        self._update("usage_update", used=used, size=size)

    async def permits(self, call: Call, kind: str) -> bool:
        if call.name in self._always:
            return True
        options = [{"optionId": option, "kind": option, "name": name} for option, name in _OPTIONS.items()]
        asked = {"sessionId": self.session_id, "toolCall": _described(call, kind), "options": options}
        match await self._peer.request("session/request_permission", asked):
            case {"result": {"outcome": {"optionId": "allow_once" | "allow_always" as option}}}:
                if option == "allow_always":
                    self._always.add(call.name)
                return True
        return False

    async def pick(self, server: str, models: Sequence[str]) -> str | None:
        return None

    def _update(self, name: str, /, **fields: Any) -> None:
        params = {"sessionId": self.session_id, "update": {"sessionUpdate": name, **fields}}
        self._peer.send(method="session/update", params=params)


def _described(call: Call, kind: str) -> dict[str, Any]:
    return {"toolCallId": call.id, "title": one_line(title(call), 200), "kind": kind, "rawInput": call.arguments}
