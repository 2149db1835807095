"""A scripted ACP agent: no model, and nothing but the standard library. Run it with a script's path.

A script is a JSON list of rules. The first whose `when` texts are all in the prompt is played: the agent waits
for `seconds`, sends each update in `show` at a `pace` of so many seconds, says `say`, writes the files in `write`,
commits them as `commit`, and reports `usage`.
"""

import json
import subprocess
import sys
import time

MODEL = {"id": "model", "name": "Model", "category": "model", "type": "select", "options": [], "currentValue": "large"}


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind: str, /, **fields: object) -> None:
    send(method="session/update", params={"sessionId": "scripted", "update": {"sessionUpdate": kind, **fields}})


def play(script: str, prompt: str) -> dict[str, object]:
    with open(script, encoding="utf-8") as file:  # noqa: PTH123 - pathlib would add a third to the start-up
        rules = [rule for rule in json.load(file) if all(text in prompt for text in rule["when"])]
    rule = rules[0] if rules else {}
    time.sleep(rule.get("seconds", 0))
    for kind, fields in rule.get("show", ()):
        update(kind, **fields)
        time.sleep(rule.get("pace", 0))
    update("agent_message_chunk", content={"type": "text", "text": rule.get("say", "My script has no rule for this.")})
    for path, text in rule.get("write", {}).items():
        with open(path, "w", encoding="utf-8") as file:  # noqa: PTH123
            file.write(text)
        update("tool_call", toolCallId=path, title=f"Write {path}", kind="edit", status="completed")
    if "commit" in rule:
        subprocess.run(["git", "add", "--", *rule["write"]], check=True, stdout=sys.stderr)
        subprocess.run(["git", "commit", "--quiet", "--message", rule["commit"]], check=True, stdout=sys.stderr)
    return {"usage": rule["usage"]} if "usage" in rule else {}


def main(script: str) -> None:
    for line in sys.stdin:
        message = json.loads(line)
        match message.get("method"):
            case "initialize":
                send(id=message["id"], result={"protocolVersion": 1, "agentInfo": {"name": "scripted", "version": "1"}})
            case "session/new":
                send(id=message["id"], result={"sessionId": "scripted", "configOptions": [MODEL]})
            case "session/set_config_option":
                send(id=message["id"], result={"configOptions": [MODEL | {"currentValue": message["params"]["value"]}]})
            case "session/prompt":
                used = play(script, message["params"]["prompt"][0]["text"])
                send(id=message["id"], result={"stopReason": "end_turn", **used})
            case _ if "id" in message:
                send(id=message["id"], error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    main(sys.argv[1])
