"""A Conversation with the scripted agent."""

import textwrap

from tests.support.waiting import eventually

FIELDS = """id title state agentRunning allowed tasks files request { id kind title details canBeRule }
    cost { dollars gaps tokens { total } } turns { said reply outcome reason memory }"""

_WANTS = """
def wants(kind, title="Do a thing", **call):
    options = [{"optionId": "no", "kind": "reject_once"}, {"optionId": "yes", "kind": "allow_once"}]
    call = {"toolCallId": "call", "kind": kind, "title": title, **call}
    return ask("session/request_permission", toolCall=call, options=options)["result"]["outcome"].get("optionId")
"""


def script(service, source):
    """In it, `wants(kind)` asks for permission and gives "yes", "no", or None when the turn was interrupted."""
    return service.script(_WANTS + textwrap.dedent(source))


class Chat:
    def __init__(self, workspace, source, harness=None):
        self.service, self.script = workspace.service, script(workspace.service, source)
        query = """mutation($w: String!, $t: String, $h: String) {
            startConversation(workspace: $w, text: $t, harness: $h) { id }
        }"""
        self.id = self.service.ask(query, w=workspace.name, t=str(self.script), h=harness)["id"]

    def get(self):
        return self.service.ask(f"{{ conversation(id: {self.id}) {{ {FIELDS} }} }}")

    def send(self, mutation, arguments=""):
        return self.service.ask(f"mutation {{ {mutation}(id: {self.id} {arguments}) {{ id state }} }}")

    def until(self, test):
        return eventually(lambda: test(chat := self.get()) and chat, lambda: str(self.get()))

    def rests(self):
        """The last turn, once it is over."""
        return self.until(lambda chat: chat["turns"][-1]["outcome"])["turns"][-1]

    def asks(self):
        return self.until(lambda chat: chat["request"])["request"]

    def answer(self, decision):
        self.send("answerConversation", f'decision: {decision} requestId: "{self.asks()["id"]}"')

    def say(self, text):
        self.send("sayInConversation", f'text: "{text}"')
        return self
