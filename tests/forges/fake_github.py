"""Pull requests as GitHub's REST description has them, at version 2022-11-28."""

from tests.forges.sites import Simulated
from tests.support.wire import Answer, Wire, route

REPO = "/api/v3/repos/acme/shop"


class FakeGitHub(Simulated, Wire):
    KIND, PROJECT = "github", "acme/shop"
    LOOKING, OPENING = r"GET .*/pulls/\d+$", r"POST .*/pulls$"

    def refuse(self, request):
        if request.headers.get("authorization") != f"Bearer {self.TOKEN}":
            return Answer(401, {"message": "Bad credentials"})
        return None

    @route("GET", REPO)
    def repository(self, request):
        allowed = {"allow_merge_commit": False, "allow_squash_merge": True, "allow_rebase_merge": True}
        return {"full_name": self.PROJECT, "permissions": {"pull": True, "push": self.writable}, **allowed}

    @route("GET", REPO + "/pulls")
    def listed(self, request):
        asked = request.query
        found = [
            self._shown(pull)
            for pull in self.pulls.values()
            if (f"acme:{pull.branch}", pull.base) == (asked["head"], asked["base"])
            and (asked.get("state") == "all" or pull.state == "open")
        ]
        return self.page(request, found)

    @route("POST", REPO + "/pulls")
    def create(self, request):
        asked = request.json
        if pull := self.add(asked["head"], asked["base"], asked["title"], asked["body"]):
            return Answer(201, self._shown(pull) | {"mergeable": None})
        error = {"resource": "PullRequest", "code": "custom", "message": "A pull request already exists."}
        return Answer(422, {"message": "Validation Failed", "errors": [error]})

    @route("GET", REPO + "/pulls/{number}")
    def one(self, request, number):
        pull = self.pulls[int(number)]
        return self._shown(pull) | {"mergeable": not self.conflicts(pull) if pull.state == "open" else None}

    @route("PUT", REPO + "/pulls/{number}/merge")
    def merging(self, request, number):
        pull = self.pulls[int(number)]
        if self.protected or pull.state != "open" or request.json["merge_method"] == "merge":
            return Answer(405, {"message": "Pull Request is not mergeable"})
        if request.json["sha"] != self.head(pull):
            return Answer(409, {"message": "Head branch was modified. Review and try the merge again."})
        self.merge(pull.number, request.json["merge_method"])
        return {"sha": pull.merge_commit, "merged": True, "message": "Pull Request successfully merged"}

    @route("GET", REPO + "/commits/{sha}/status")
    def statuses(self, request, sha):
        status = {"context": "deploy", "state": "pending", "description": None, "target_url": None}
        return {"state": "pending", "total_count": 1, "statuses": self.page(request, [status]).body}

    @route("GET", REPO + "/commits/{sha}/check-runs")
    def check_runs(self, request, sha):
        def run(number, name, conclusion):
            output = {"title": None, "summary": None, "text": None, "annotations_count": int(conclusion == "failure")}
            return {"id": number, "name": name, "conclusion": conclusion, "html_url": None, "output": output}

        runs = [run(number, f"fine-{number}", "success") for number in range(100)] + [run(100, "slow", None)]
        runs += [run(101, "build", "failure")] if sha in self.failing else []
        return {"total_count": len(runs), "check_runs": self.page(request, runs).body}

    @route("GET", REPO + "/check-runs/101/annotations")
    def annotations(self, request):
        return [{"path": ".github", "start_line": 1, "message": list(self.failing.values())[-1]}]

    @route("GET", REPO + "/pulls/{number}/reviews")
    def reviews(self, request, number):
        states = {True: "APPROVED", False: "CHANGES_REQUESTED"}
        found = [
            {"id": one["id"], "user": {"login": one["by"]}, "state": states[one["approves"]], "body": one["body"]}
            for one in self.pulls[int(number)].reviews
        ]
        later = [{"id": 10_000, "user": {"login": "ada"}, "state": "COMMENTED", "body": ""}]
        ghost = [{"id": 1, "user": None, "state": "CHANGES_REQUESTED", "body": "From a deleted account"}]
        return self.page(request, ghost + found + later)

    @route("GET", REPO + "/pulls/{number}/comments")
    def comments(self, request, number):
        found = [
            dict(zip(("path", "line", "body"), one["inline"], strict=True), pull_request_review_id=one["id"])
            for one in self.pulls[int(number)].reviews
            if one["inline"]
        ]
        return self.page(request, found)

    @route("GET", REPO + "/collaborators/{login}/permission")
    def permission(self, request, login):
        return {"permission": "read" if login == "outsider" else "write", "user": {"login": login}}

    def _shown(self, pull):
        return {
            "number": pull.number,
            "html_url": f"{self.url}/{self.PROJECT}/pull/{pull.number}",
            "state": "open" if pull.state == "open" else "closed",
            "head": {"ref": pull.branch, "sha": self.head(pull)},
            "merged_at": "2026-01-01T00:00:00Z" if pull.state == "merged" else None,
            "merge_commit_sha": pull.merge_commit or "e" * 40,
        }
