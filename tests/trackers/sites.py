"""A Gitea repository and a folder of tickets, as their people use them."""

import asyncio
import re
import time
from concurrent.futures import ThreadPoolExecutor

from adapters.git.repository import Repository
from adapters.hosted.client import Access, Client
from adapters.trackers.files import Files
from adapters.trackers.forgejo.tracker import Forgejo
from adapters.trackers.markdown.tracker import LocalMarkdown
from domain.trackers.port import Triage
from tests.trackers.contract import Site


class GiteaSite(Site):
    tells_not_planned = False

    def __init__(self, gitea, milestones=False):
        self.gitea, self.name, self.milestones, self.page = gitea, gitea.repository(), milestones, gitea.page
        self._labels, self._edited = {}, 0

    def api(self, method, path="", by="ada", **body):
        return self.gitea.api(method, f"/repos/{self.name}{path}", by=by, **body)

    def tracker(self):
        client = Client("Forgejo", Access(f"{self.gitea.url}/api/v1", self.gitea.tokens["ada"], "token"), fix="")
        tracker = Forgejo(client, self.gitea.url, self.name, Triage(), self.milestones)
        tracker.aclose = client.close
        return tracker

    def create(self, title, body="", labels=(), by="ada"):
        made = self.api("POST", "/issues", by, title=title, body=body, labels=[self._id(label) for label in labels])
        return str(made["number"])

    def create_as_outsider(self, title, body):
        return self.create(title, body, by="outsider")

    def edit(self, ref, *, outsider=False, **changes):
        self.api("PATCH", f"/issues/{ref}", "outsider" if outsider else "ada", **changes)
        self._edited = int(time.time()) if outsider and "body" in changes else self._edited

    def label(self, ref, label):
        time.sleep(max(0, self._edited + 1.02 - time.time()))  # Within one second, the order cannot be told.
        self.api("POST", f"/issues/{ref}/labels", labels=[self._id(label)])

    def unlabel(self, ref, label):
        self.api("DELETE", f"/issues/{ref}/labels/{self._id(label)}")

    def close(self, ref, done=True, by="ada"):
        self.api("PATCH", f"/issues/{ref}", by, state="closed")

    def reopen(self, ref, by="ada"):
        self.api("PATCH", f"/issues/{ref}", by, state="open")

    def delete(self, ref):
        self.api("DELETE", f"/issues/{ref}", "harmonic")

    def block(self, ref, by, elsewhere=None):
        owner, name = (elsewhere or self).name.split("/")
        self.api("POST", f"/issues/{ref}/dependencies", owner=owner, repo=name, index=int(by))

    def group(self, title, members):
        if not self.milestones:
            return [self.create(title, "\n".join(f"- [ ] #{ref}" for ref in members), ["epic"]), *members]
        number = self.api("POST", "/milestones", title=title)["id"]
        for ref in members:
            self.edit(ref, milestone=number)
        return [f"milestone-{number}", *members]

    def comments(self, ref):
        return [comment["body"] for comment in self.api("GET", f"/issues/{ref}/comments")]

    def claimed(self, ref):
        return bool(self.api("GET", f"/issues/{ref}")["assignees"])

    def state(self, ref):
        return self.api("GET", f"/issues/{ref}")["state"]

    def _id(self, label):
        if label not in self._labels:
            self._labels[label] = self.api("POST", "/labels", name=label, color="#00aa00")["id"]
        return self._labels[label]


class FolderSite(Site):
    has_outsiders = shows_claims = keeps_comments = False
    page = 10

    def __init__(self, repo):
        self.repo, self.folder, self.files = repo, repo.path / ".scratch", {}
        self.folder.mkdir(exist_ok=True)

    def tracker(self, triage=None):
        with ThreadPoolExecutor() as thread:
            repository = thread.submit(asyncio.run, Repository.open(self.repo.path)).result()
        return LocalMarkdown(Files(repository, "main"), ".scratch", triage or Triage())

    def create(self, title, body="", labels=()):
        ref = f"{len(self.files) + 1:02}"
        self.files[ref] = self.folder / f"{ref}-ticket.md"
        self._write(ref, f"# {title}\n\n**Status:**\n**Labels:** {', '.join(labels)},\n**Blocked by:** ,\n\n{body}")
        return ref

    def edit(self, ref, *, title=None, body=None, outsider=False):
        if title:
            self._change(ref, r"# .*", f"# {title}")
        if body:
            self._change(ref, r"(?s)(Blocked by[^\n]*\n\n).*", rf"\g<1>{body}")

    def label(self, ref, label):
        self._change(ref, r"(Labels:.*)", rf"\1 {label},")

    def unlabel(self, ref, label):
        self._change(ref, f" {label},", "")

    def close(self, ref, done=True):
        self._change(ref, r"Status:.*", f"Status:** {'Done' if done else 'wontfix'}")

    def reopen(self, ref):
        self._change(ref, r"Status:.*", "Status:**")

    def delete(self, ref):
        self.files[ref].unlink()

    def block(self, ref, by):
        self._change(ref, r"(Blocked by:\*\*) ?", rf"\1 {by},")

    def group(self, title, members):
        (self.folder / "checkout/issues").mkdir(parents=True)
        self.files["checkout/spec"] = self.folder / "checkout/spec.md"
        self._write("checkout/spec", f"# {title}\n")
        for ref in members:
            self.files[f"checkout/{ref}"] = self.files[ref].rename(self.folder / f"checkout/issues/{ref}-ticket.md")
        return ["checkout/spec", *[f"checkout/{ref}" for ref in members]]

    def comments(self, ref):
        return []

    def claimed(self, ref):
        return False

    def _change(self, ref, pattern, new):
        self._write(ref, re.sub(pattern, new, self.files[ref].read_text(), count=1))

    def _write(self, ref, text):
        draft = self.folder / "draft"
        draft.write_text(text)
        draft.replace(self.files[ref])
