"""An ACP agent that answers a prompt with as many updates as its argument says, as fast as they are taken."""

import json
import sys


def line(**message: object) -> str:
    return json.dumps({"jsonrpc": "2.0", **message}) + "\n"


def update(number: int) -> str:
    """Mostly pieces of text, as from a model, with a tool call now and then."""
    fields: dict[str, object] = {"content": {"type": "text", "text": f"These are the words of update {number}. "}}
    kind = "agent_message_chunk"
    if number % 20 == 0:
        kind, fields = "tool_call", {"toolCallId": str(number), "title": f"Read {number}.txt", "status": "completed"}
    return line(method="session/update", params={"sessionId": "talk", "update": {"sessionUpdate": kind, **fields}})


def main(updates: int) -> None:
    results = {
        "initialize": {"protocolVersion": 1},
        "session/new": {"sessionId": "talk"},
        "session/prompt": {"stopReason": "end_turn"},
    }
    thousand = "".join(map(update, range(1000)))
    for message in map(json.loads, sys.stdin):
        if message.get("method") == "session/prompt":
            sys.stdout.writelines(thousand for _ in range(updates // 1000))
        if "id" in message:
            print(line(id=message["id"], result=results.get(message["method"], {})), end="", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
