"""An ACP agent that plays Python scripts. It stands in for the model, at the far end of the real wire.

`@name` in a prompt selects `name.py` from the folder given on the command line. The script runs for that turn
and for later turns of the Session, with `prompt`, `turn`, `result` and this module's names at hand.
What it is told is kept in `name.turns`, one JSON object a line. A Critic's script wins over the Task's that it is
shown. With `--loads` the agent can restore a Session, and with `--steers` it takes messages mid-turn.
"""

import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

SCRIPTS = Path(sys.argv[1])
IDS = itertools.count(1)
WRITING = threading.Lock()
replies = queue.Queue()
steers = queue.Queue()
cancelled = threading.Event()
session = {"id": f"session-{os.getpid()}", "script": None, "model": None, "opened": None}


class Stop(Exception):
    """Ends the turn with the fields of this JSON-RPC answer."""


def send(**message):
    with WRITING:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        sys.stdout.flush()


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": session["id"], "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(method, **params):
    send(id=f"ask-{next(IDS)}", method=method, params={"sessionId": session["id"], **params})
    return replies.get()


def sh(command):
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def commit(path, text):
    write(path, text)
    subprocess.run(["git", "add", "--", path], check=True)
    subprocess.run(["git", "commit", "-qm", f"Write {path}", "--allow-empty"], check=True, stdout=sys.stderr)


def gate(name):
    """Tell the test that we are here, and wait until it lets us through."""
    (SCRIPTS / f"{name}.reached-{session['script']}").write_text(str(os.getpid()))
    while not (SCRIPTS / f"{name}.open").exists():
        if cancelled.wait(0.01):
            raise Stop({"result": {"stopReason": "cancelled"}})


def fail(code, message):
    raise Stop({"error": {"code": code, "message": message}})


def tool(name, **arguments):
    """Call one of Harmonic's tools. A refusal comes back as {"refused": why}."""
    import urllib.request

    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(
        session["mcp"]["url"], json.dumps(body).encode(), headers | session["mcp"]["headers"]
    )
    answer = json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))["result"]
    text = answer["content"][0]["text"]
    return {"refused": text} if answer.get("isError") else json.loads(text) if text[0] in "[{" else text


def play(request):
    prompt = request["params"]["prompt"][0]["text"]
    if named := re.search(r"@(critic\d+)", prompt) or re.search(r"@(script\d+)", prompt):
        session["script"] = named[1]
        (SCRIPTS / session["id"]).write_text(named[1])
    turns = SCRIPTS / f"{session['script']}.turns"
    with turns.open("a") as file:
        print(json.dumps({"prompt": prompt, "pid": os.getpid(), "cwd": str(Path.cwd()), **session}), file=file)
    result = {"stopReason": "end_turn"}
    names = globals() | {"prompt": prompt, "turn": len(turns.read_text().splitlines()), "result": result, "time": time}
    try:
        exec(turns.with_suffix(".py").read_text(), names)
        send(id=request["id"], result=result)
    except Stop as stop:
        send(id=request["id"], **stop.args[0])
    except Exception:  # noqa: BLE001
        send(id=request["id"], error={"code": -32603, "message": traceback.format_exc()[-300:]})


def usage(input=0, output=0, read=0, write=0):
    """For `result.update(usage(...))`."""
    counts = {"inputTokens": input, "outputTokens": output, "cachedReadTokens": read, "cachedWriteTokens": write}
    return {"usage": counts | {"totalTokens": sum(counts.values())}}


def answer(method, params):
    match method:
        case "initialize":
            can = {"loadSession": "--loads" in sys.argv, "mcpCapabilities": {"http": True}}
            return {
                "protocolVersion": 1,
                "agentCapabilities": can,
                "_meta": {"steering": {"supported": "--steers" in sys.argv}},
            }
        case "session/new" | "session/load":
            session.update(opened=method, id=params.get("sessionId", session["id"]))
            for server in params["mcpServers"]:
                session["mcp"] = {"url": server["url"], "headers": {h["name"]: h["value"] for h in server["headers"]}}
            if (known := SCRIPTS / session["id"]).exists():
                session["script"] = known.read_text()
            choice = {"id": "model", "name": "Model", "category": "model", "type": "select", "options": []}
            return {"sessionId": session["id"], "configOptions": [choice | {"currentValue": "default"}]}
        case "session/set_config_option":
            session[params["configId"]] = params["value"]
            return {"configOptions": []}
        case "_session/steering":
            steers.put(params["prompt"][0]["text"])
            return {"outcome": "injected"}
    return None


for line in sys.stdin:
    message = json.loads(line)
    match message.get("method"):
        case None:
            replies.put(message)
        case "session/cancel":
            cancelled.set()
        case "session/prompt":
            cancelled.clear()
            threading.Thread(target=play, args=[message]).start()
        case method if (found := answer(method, message.get("params"))) is not None:
            send(id=message["id"], result=found)
        case _ if "id" in message:
            send(id=message["id"], error={"code": -32601, "message": "Method not found"})
