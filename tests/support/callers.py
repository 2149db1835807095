"""Calling a service as someone other than the holder of the operator's token."""

import json
from secrets import token_hex

import httpx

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
