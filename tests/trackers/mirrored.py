"""A Workspace that mirrors a Site."""

from tests.support.service import Task
from tests.support.waiting import eventually
from tests.trackers.contract import READY
from tests.trackers.sites import GiteaSite

FINISH = """
import json, urllib.request
call = {"name": "finish_task", "arguments": {"summary": "It is all there."}}
message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()
headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
headers |= session["mcp"]["headers"]
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
direct.open(urllib.request.Request(session["mcp"]["url"], message, headers)).read()
"""


class Mirrored:
    def __init__(self, workspace, site, url=None):
        self.workspace, self.service, self.site, self.scripts = workspace, workspace.service, site, {}
        workspace.set("tracker.pollSeconds", 86_400)
        if isinstance(site, GiteaSite):
            workspace.set("tracker.kind", "forgejo")
            workspace.set("tracker.forgejo.baseUrl", url or site.gitea.url)
            workspace.set("tracker.forgejo.repository", site.name)
            workspace.set("tracker.forgejo.epicSource", "milestones" if site.milestones else "labels")
            set_secret(workspace, "FORGEJO_TOKEN", site.gitea.tokens["ada"])
        else:
            workspace.set("tracker.kind", "local-markdown")
        workspace.set("tracker.enabled", True)
        eventually(lambda: self.polling["lastPolledAt"], "the first poll")

    def write(self, source="", labels=(READY,), body="", finish=True):
        """An issue that tells the agent to run `source`. Returns its ref."""
        script = self.service.script(source + (FINISH if finish else ""))
        ref = self.site.create(str(script), body, labels)
        self.scripts[ref] = script
        return ref

    def ticket(self, *arguments, **more):
        ref = self.write(*arguments, **more)
        self.poll()
        return ref, self.task(ref)

    def poll(self):
        self.service.ask("mutation($w: String!) { pollTracker(workspace: $w) { problem } }", w=self.workspace.name)

    @property
    def polling(self):
        query = "query($w: String!) { polling(workspace: $w) { problem lastPolledAt } }"
        return self.service.ask(query, w=self.workspace.name)

    @property
    def ids(self):
        nodes = "(workspace: $w, first: 100) { nodes { id ticket { ref } } }"
        kinds = ("tasks", "epics")
        lists = [self.service.ask(f"query($w: String) {{ {kind}{nodes} }}", w=self.workspace.name) for kind in kinds]
        return {node["ticket"]["ref"]: node["id"] for found in lists for node in found["nodes"] if node["ticket"]}

    def task(self, ref):
        return Task(self.service, self.ids[ref], self.scripts.get(ref))

    def changes_nothing(self):
        """Whether a poll leaves the log as it was. Others may be writing to a shared service."""
        query = '{ events(actor: "tracker", newestFirst: true, first: 1) { pageInfo { endCursor } } }'
        before = self.service.ask(query)
        self.poll()
        return self.service.ask(query) == before


def set_secret(workspace, name, value):
    query = "mutation($n: String!, $v: String!, $w: String) { setSecret(name: $n, value: $v, workspace: $w) { name } }"
    workspace.service.ask(query, n=name, v=value, w=workspace.name)
