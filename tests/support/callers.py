"""Calling a service as someone other than the holder of the operator's token."""

import json
from contextlib import contextmanager
from secrets import token_hex

import httpx
from websockets.sync.client import connect

from tests.support.waiting import PATIENCE


def client(service, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=service.url, headers=headers, timeout=PATIENCE, trust_env=False)


def new_key(service, *, read_only=False):
    query = "mutation($n: String!, $r: Boolean!) { addKey(name: $n, readOnly: $r) { name secret } }"
    return service.ask(query, n=f"key-{token_hex(4)}", r=read_only)


def code_of(response):
    return response.json()["errors"][0]["extensions"]["code"]


def whole_log(service):
    """Every event so far, as /events sends it."""
    head, lines = service.ask("{ position }"), []
    with service.http.stream("GET", "/events?after=0") as stream:
        for line in stream.iter_lines():
            lines.append(line)
            if line.startswith("data:") and json.loads(line[5:])["position"] >= head:
                return "\n".join(lines)
    raise AssertionError("The stream ended early.")


@contextmanager
def socket(service, token):
    url = service.url.replace("http", "ws") + "/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"], proxy=None) as opened:
        opened.send(json.dumps({"type": "connection_init", "payload": {"Authorization": f"Bearer {token}"}}))
        assert json.loads(opened.recv(PATIENCE))["type"] == "connection_ack"
        yield opened


def operate(opened, query):
    opened.send(json.dumps({"type": "subscribe", "id": token_hex(4), "payload": {"query": query}}))
    return opened.recv(PATIENCE)
