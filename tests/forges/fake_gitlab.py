"""Merge requests as GitLab's REST documentation has them."""

from tests.forges.sites import Simulated
from tests.support.wire import Answer, Wire, route

ROOT = "/api/v4/projects/acme%2Fweb%2Fshop"
REQUEST = ROOT + "/merge_requests/{iid}"


class FakeGitLab(Simulated, Wire):
    KIND, PROJECT = "gitlab", "acme/web/shop"
    LOOKING, OPENING = r"GET .*/merge_requests/\d+$", r"POST .*/merge_requests$"

    def refuse(self, request):
        if request.headers.get("authorization") != f"Bearer {self.TOKEN}":
            return Answer(401, {"message": "401 Unauthorized"})
        return None

    @route("GET", "/api/v4/user")
    def account(self, request):
        return self._user("harmonic")

    @route("GET", ROOT)
    def project(self, request):
        return {"id": 7, "path_with_namespace": self.PROJECT}

    @route("GET", ROOT + "/members/all/{user}")
    def member(self, request, user):
        return {"id": int(user), "access_level": 30 if self.writable and self.USERS[int(user)] != "outsider" else 20}

    @route("GET", ROOT + "/merge_requests")
    def listed(self, request):
        ends = request.query["source_branch"], request.query["target_branch"]
        return self.page(request, [self._shown(one) for one in self.pulls.values() if (one.branch, one.base) == ends])

    @route("POST", ROOT + "/merge_requests")
    def create(self, request):
        asked = request.json
        if pull := self.add(asked["source_branch"], asked["target_branch"], asked["title"], asked["description"]):
            return Answer(201, self._shown(pull))
        return Answer(409, {"message": ["Another open merge request already exists for this source branch"]})

    @route("GET", REQUEST)
    def one(self, request, iid):
        pull = self.pulls[int(iid)]
        # The pipeline of an earlier head stays until a new one is made.
        failed = [{"id": 9, "sha": sha, "status": "failed", "web_url": f"{self.url}/p/9"} for sha in self.failing]
        conflicts = pull.state == "open" and self.conflicts(pull)
        return self._shown(pull) | {"head_pipeline": failed[-1] if failed else None, "has_conflicts": conflicts}

    @route("PUT", REQUEST + "/merge")
    def merging(self, request, iid):
        pull = self.pulls[int(iid)]
        if self.protected or pull.state != "open":
            return Answer(405, {"message": "405 Method Not Allowed"})
        if request.json["sha"] != self.head(pull):
            return Answer(409, {"message": "SHA does not match HEAD of source branch"})
        self.merge(pull.number)
        return self._shown(pull)

    @route("GET", ROOT + "/repository/commits/{sha}")
    def commit(self, request, sha):
        return {"id": sha, "parent_ids": self._git("rev-parse", f"{sha}^@").stdout.split()}

    @route("GET", ROOT + "/pipelines/9/jobs")
    def jobs(self, request):
        jobs = [{"id": 1, "name": "build", "allow_failure": False}, {"id": 2, "name": "fine", "allow_failure": True}]
        return self.page(request, jobs)

    @route("GET", ROOT + "/jobs/1/trace")
    def trace(self, request):
        return Answer(200, f"\x1b[31;1m{list(self.failing.values())[-1]}\x1b[0m\n".encode())

    @route("GET", REQUEST + "/reviewers")
    def reviewers(self, request, iid):
        states = {one["by"]: "approved" if one["approves"] else "requested_changes" for one in self._reviews(iid)}
        return self.page(request, [{"user": self._user(by), "state": state} for by, state in states.items()])

    @route("GET", REQUEST + "/notes")
    def notes(self, request, iid):
        notes = []
        for one in self._reviews(iid):
            own = [{"body": one["body"], "system": False}]
            if one["inline"]:
                path, line, body = one["inline"]
                own.append({"body": body, "system": False, "position": {"new_path": path, "new_line": line}})
            own.append({"body": "approved this merge request" if one["approves"] else "requested changes"})
            for note in own:
                notes.append({"id": len(notes) + 1, "author": self._user(one["by"]), "system": True} | note)
        return self.page(request, notes if request.query.get("sort") == "asc" else notes[::-1], default=20)

    def _reviews(self, iid):
        return self.pulls[int(iid)].reviews

    def _user(self, name):
        return {"id": self.USERS.index(name), "username": name}

    def _shown(self, pull):
        return {
            "iid": pull.number,
            "web_url": f"{self.url}/{self.PROJECT}/-/merge_requests/{pull.number}",
            "state": "opened" if pull.state == "open" else pull.state,
            "source_branch": pull.branch,
            "source_project_id": 7,
            "target_project_id": 7,
            "sha": self.head(pull),
            "merge_commit_sha": pull.merge_commit,
            "squash_commit_sha": None,
        }
