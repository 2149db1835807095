"""Where origin is, and what people do there. Every site with pull requests has the same methods."""

import subprocess
from dataclasses import dataclass, field

from tests.support.exports import set_secret
from tests.support.repo import Repo
from tests.support.waiting import eventually


class Origin:
    """A remote, and a colleague's clone of it."""

    def __init__(self, repo, folder, url=None):
        self.url = url or str(folder / "origin.git")
        if url is None:
            repo.git("init", "-q", "--bare", "-b", "main", self.url)
        repo.git("remote", "add", "origin", self.url)
        repo.git("push", "-q", "origin", "main")
        self.clone = Repo.create(folder / "colleague", {})
        self.clone.git("remote", "add", "origin", self.url)

    @property
    def branches(self):
        lines = self.clone.git("ls-remote", "--heads", "origin").splitlines()
        return {line.split()[1].removeprefix("refs/heads/"): line.split()[0] for line in lines}

    def at(self, branch):
        self.clone.git("fetch", "-q", "origin")
        self.clone.git("checkout", "-q", "--detach", f"origin/{branch}")
        return self.clone

    def commit(self, branch, files, start=None):
        self.at(start or branch).commit(files, "A colleague's commit")
        return self._push(branch)

    def merge(self, branch, style="merge"):
        clone = self.at(branch if style == "rebase" else "main")
        if style == "rebase":
            clone.git("rebase", "-q", "--force-rebase", "--signoff", "origin/main")
        else:
            clone.git("merge", "-q", "--squash" if style == "squash" else "--no-ff", "--no-commit", f"origin/{branch}")
            clone.git("commit", "-qm", f"Bring in {branch}")
        return self._push("main")

    def _push(self, branch):
        self.clone.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}")
        return self.clone.head


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    title: str
    body: str
    state: str = "open"
    last_head: str | None = None
    merge_commit: str | None = None
    reviews: list = field(default_factory=list)


class Simulated:
    """The state behind a wire-level fake. Its branches and merges are those of a real repository."""

    TOKEN = "dummy-forge-token"
    USERS = ("harmonic", "ada", "outsider")

    def serve(self, origin):
        self.origin, self.pulls, self.failing, self.protected, self.writable = origin, {}, {}, False, True
        self._ids = iter(range(100, 10_000))
        return self

    def connect(self, workspace):
        workspace.set("forge.kind", self.KIND)
        workspace.set("forge.url", f"{self.url}/{self.PROJECT}")

    def descriptions(self):
        return [pull.body for pull in self.pulls.values()]

    def fail_ci(self, number, details):
        self.failing[self.head(self.pulls[number])] = details

    def review(self, number, by, approves=False, body="", inline=None):
        with self._lock:
            made = {"id": next(self._ids), "by": by, "approves": approves, "body": body, "inline": inline}
            self.pulls[number].reviews.append(made)

    def merge(self, number, style="merge"):
        with self._lock:
            pull = self.pulls[number]
            pull.last_head, pull.merge_commit = self.head(pull), self.origin.merge(pull.branch, style)
            pull.state = "merged"
            self.origin.clone.git("push", "-q", "origin", f":{pull.branch}")

    def close(self, number):
        with self._lock:
            pull = self.pulls[number]
            pull.last_head, pull.state = self.head(pull), "closed"

    def protect(self):
        self.protected = True

    def head(self, pull):
        return pull.last_head or self._git("rev-parse", pull.branch).stdout.strip()

    def conflicts(self, pull):
        return self._git("merge-tree", "--write-tree", pull.base, self.head(pull)).returncode == 1

    def add(self, branch, base, title, body):
        """None if there is an open one already."""
        if not any((one.branch, one.base, one.state) == (branch, base, "open") for one in self.pulls.values()):
            number = len(self.pulls) + 1
            return self.pulls.setdefault(number, Pull(number, branch, base, title, body))
        return None

    def _git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.origin.url, capture_output=True, text=True)


class OnGitea:
    """Harmonic signs in as the owner, unless told otherwise."""

    def __init__(self, gitea, repo, folder):
        self.gitea, name = gitea, gitea.repository()
        self.name, self.path, self.origin = name, f"/repos/{name}", Origin(repo, folder, gitea.remote(name))

    def connect(self, workspace, account="harmonic"):
        workspace.set("forge.kind", "forgejo")
        set_secret(workspace.service, "FORGEJO_TOKEN", self.gitea.tokens[account], workspace.name)

    def descriptions(self):
        return [pull["body"] for pull in self.gitea.api("GET", f"{self.path}/pulls?state=all")]

    def fail_ci(self, number, details):
        path = f"{self.path}/statuses/{self._pull(number)['head']['sha']}"
        self.gitea.api("POST", path, context="build", state="failure", description=details)
        for index in range(self.gitea.page):
            self.gitea.api("POST", path, context=f"fine-{index}", state="success")

    def review(self, number, by, approves=False, body="", inline=None):
        comments = [{"path": inline[0], "new_position": inline[1], "body": inline[2]}] if inline else []
        event = "APPROVED" if approves else "REQUEST_CHANGES"
        self.gitea.api("POST", f"{self.path}/pulls/{number}/reviews", by=by, event=event, body=body, comments=comments)

    def merge(self, number, style="merge"):
        eventually(lambda: self._pull(number)["mergeable"], "Gitea's check for conflicts")
        self.gitea.api("POST", f"{self.path}/pulls/{number}/merge", Do=style, delete_branch_after_merge=True)

    def close(self, number):
        self.gitea.api("PATCH", f"{self.path}/pulls/{number}", state="closed")

    def protect(self):
        self.gitea.api("POST", f"{self.path}/branch_protections", rule_name="main", required_approvals=1)

    def _pull(self, number):
        return self.gitea.api("GET", f"{self.path}/pulls/{number}")


def opened(task, number=1):
    """Waits until that pull request has the Task's latest work, and gives its address."""

    def look():
        found = task.get("state pullRequest")
        news = [row for row in task.story if row.startswith(("Proposing", "Pushed"))]
        ready = found["state"] == "PROPOSED" and news[-1].startswith("Pushed")
        return ready and (found["pullRequest"] or "").endswith(f"/{number}") and found["pullRequest"]

    return eventually(look, lambda: task.story)
