"""GraphQL over a WebSocket, as a client library speaks it."""

import json
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.waiting import PATIENCE


class Socket:
    def __init__(self, connection):
        self._connection = connection

    def send(self, kind, **fields):
        self._connection.send(json.dumps({"type": kind, **fields}))

    def receive(self):
        return json.loads(self._connection.recv(timeout=PATIENCE))

    def init(self, **payload):
        self.send("connection_init", payload=payload)
        assert self.receive()["type"] == "connection_ack"
        return self

    def ask(self, query):
        self.send("subscribe", id="1", payload={"query": query})
        return self.receive()


@contextmanager
def socket(service, **headers):
    url = service.url.replace("http", "ws", 1) + "/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"], additional_headers=headers, proxy=None) as connection:
        yield Socket(connection)
