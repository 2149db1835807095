"""A transcript is JSON lines: each ACP message as the agent sent it, and notes of ours between them."""

from typing import Any, Literal

import msgspec

from domain.archive import PREVIEW_CHARACTERS, Update

NoteKind = Literal["prompt", "permission", "stderr", "said", "notice"]

_SPEECH: dict[str, Literal["message", "thought"]] = {"agent_message_chunk": "message", "agent_thought_chunk": "thought"}
_BOXES = {"completed": "[x]", "in_progress": "[~]"}


def note(kind: NoteKind, text: str, status: str | None = None, id: str | None = None) -> bytes:
    return msgspec.json.encode({"harmonic": Update(kind, text, id, status=status)}) + b"\n"


def read_updates(lines: bytes) -> list[Update]:
    updates = []
    for line in lines.split(b"\n"):
        try:
            update = _update(msgspec.json.decode(line))
        except (msgspec.MsgspecError, UnicodeDecodeError, AttributeError, KeyError, TypeError):
            continue  # An agent can send any shape. The line stays in the file, for whoever wants it raw.
        if update:
            updates.append(update)
    return updates


def _update(message: dict[str, Any]) -> Update | None:
    if "harmonic" in message:
        return msgspec.convert(message["harmonic"], Update)
    if message.get("method") != "session/update":
        return None
    update = message["params"]["update"]
    match update["sessionUpdate"]:
        case kind if kind in _SPEECH:
            return Update(_SPEECH[kind], _text(update["content"])[:PREVIEW_CHARACTERS])
        case "plan":
            steps = (f"{_BOXES.get(step.get('status'), '[ ]')} {step['content']}" for step in update["entries"])
            return Update("plan", "\n".join(steps))
        case "tool_call" | "tool_call_update":
            text = "\n".join(_text(part) for part in update.get("content") or () if part.get("type") != "terminal")
            match update:
                case {"_meta": {"terminal_output_delta": {"data": str(printed)}}}:  # Codex's way.
                    text += printed
            named = {"id": update["toolCallId"], "title": update.get("title"), "status": update.get("status")}
            return msgspec.convert({"kind": "tool", "text": text[:PREVIEW_CHARACTERS], **named}, Update)
    return None


def _text(block: dict[str, Any]) -> str:
    match block.get("type"):
        case "text":
            return str(block["text"])
        case "content":
            return _text(block["content"])
        case "diff":
            return f"{block['path']}\n{block['newText']}"
        case kind:
            return f"[{kind}]"
