"""GitHub Enterprise Server's wire, after its OpenAPI description (version 2022-11-28) and its GraphQL schema."""

from adapters.trackers.github import GitHub
from tests.support.wire import Answer, route
from tests.trackers.hosted_site import HostedSite, label_changes

REPO = "/api/v3/repos/acme/{name}"
ISSUE = REPO + "/issues/{number}"
ROLES = {"harmonic": ("write", "write"), "maintainer": ("write", "maintain"), "triager": ("read", "triage")}


def user(login):
    return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class FakeGitHub(HostedSite):
    comment_post = "POST .*/comments"

    def __init__(self, clis, logins):
        super().__init__(clis.tls)
        self.name, self.has_issues, self._logins = "shop", True, logins
        clis.sign_in_to_github(self.host, self.token)

    def tracker(self):
        return GitHub(self._logins.github(self.host), "acme/shop")

    def refuse(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return Answer(401, {"message": "Bad credentials"})
        if request.headers.get("x-github-api-version") != "2022-11-28" or "user-agent" not in request.headers:
            return Answer(400, {"message": "Unsupported version"})
        if "/repos/" in request.path and not self.visible:
            return Answer(404, {"message": "Not Found"})
        if "/repos/acme/shop" in request.path and self.name != "shop":
            location = self.url + request.target.replace("/shop", f"/{self.name}")
            return Answer(301 if request.method == "GET" else 307, {"message": "Moved"}, {"Location": location})
        return None

    def _json(self, ticket, name):
        home = f"{self.url}/api/v3/repos/acme/{name}"
        still = sum(blocker.state == "open" for blocker, _ in self.blockers_of(ticket))
        return {
            "number": ticket.number,
            "node_id": f"I_{ticket.number}",
            "title": ticket.title,
            "body": ticket.body or None,
            "html_url": f"{self.url}/acme/{name}/issues/{ticket.number}",
            "repository_url": home,
            "state": "open" if ticket.state == "open" else "closed",
            "state_reason": {"open": None, "done": "completed", "dropped": "not_planned"}.get(
                ticket.state, "duplicate"
            ),
            "labels": [{"name": label} for label in ticket.labels],
            "user": user(ticket.author),
            "author_association": "COLLABORATOR" if ticket.author in ROLES else "NONE",
            "type": {"name": "Epic"} if ticket.kind == "epic" else None,
            "parent_issue_url": ticket.parent and f"{home}/issues/{ticket.parent}",
            "issue_dependencies_summary": {"blocked_by": still, "total_blocked_by": len(ticket.blockers)},
        } | ({"pull_request": {"url": f"{home}/pulls/{ticket.number}"}} if ticket.kind == "pull" else {})

    @route("GET", "/api/v3/user")
    def account(self, request):
        return user("harmonic")

    @route("GET", REPO)
    def repository(self, request, name):
        return {"url": f"{self.url}/api/v3/repos/acme/{name}", "has_issues": self.has_issues}

    @route("GET", REPO + "/issues")
    def issues(self, request, name):
        listed = [one for one in self.tickets.values() if one.state == "open" and not one.moved and self.has_issues]
        page = self.paged(request, listed if request.query.get("direction") == "asc" else listed[::-1])
        return Answer(200, [self._json(ticket, name) for ticket in page.body], page.headers)

    @route("GET", ISSUE)
    def issue(self, request, name, number):
        if not (self.has_issues and (ticket := self.at(number))):
            return Answer(410, {"message": "This issue was deleted"})
        if ticket.moved and name != "lib":
            return Answer(301, {"message": "Moved"}, {"Location": f"{self.url}/api/v3/repos/acme/lib/issues/{number}"})
        return self._json(ticket, name)

    @route("PATCH", ISSUE)
    def update(self, request, name, number):
        assert request.json["state"] == "closed"
        self.close(number, {"completed": True, "not_planned": False}[request.json["state_reason"]])
        return self._json(self.at(number), name)

    @route("POST", ISSUE + "/labels")
    def add_labels(self, request, name, number):
        for label in request.json["labels"]:
            self.label(number, label, "harmonic")
        return []

    @route("DELETE", ISSUE + "/labels/{label}")
    def remove_label(self, request, name, number, label):
        self.unlabel(number, label, "harmonic")
        return []

    @route("GET", ISSUE + "/comments")
    def list_comments(self, request, name, number):
        return self.paged(request, [{"user": user(by), "body": text} for by, text in self.at(number).comments])

    @route("POST", ISSUE + "/comments")
    def add_comment(self, request, name, number):
        self.at(number).comments.append(("harmonic", request.json["body"]))
        return Answer(201, request.json)

    @route("GET", ISSUE + "/events")
    def events(self, request, name, number):
        events = []
        for one in self.at(number).history:
            base = {"created_at": one.at.isoformat(), "actor": user(one.by)}
            events += [base | {"event": "renamed"}] if one.what == "title" else []
            for added, label in label_changes(one):
                events.append(base | {"event": "labeled" if added else "unlabeled", "label": {"name": label}})
        return self.paged(request, events)

    @route("GET", REPO + "/collaborators/{login}/permission")
    def permission(self, request, name, login):
        return dict(zip(("permission", "role_name"), ROLES.get(login, ("read", "read")), strict=True))

    @route("POST", "/api/graphql")
    def graphql(self, request):
        variables = request.json["variables"]
        if "blockedBy" in request.json["query"]:
            assert len(variables["ids"]) <= 100
            return {"data": {"nodes": [self._blocked(self.at(id_[2:])) for id_ in variables["ids"]]}}
        edits = [
            {
                "editedAt": one.at.isoformat(),
                "editor": one.by and {"login": one.by.removesuffix("[bot]"), "__typename": user(one.by)["type"]},
            }
            for one in reversed(self.at(variables["id"][2:]).history)
            if one.what == "body"
        ]
        start = int(variables["after"] or 0)
        more = {"hasNextPage": start + 100 < len(edits), "endCursor": str(start + 100)}
        return {"data": {"node": {"userContentEdits": {"nodes": edits[start : start + 100], "pageInfo": more}}}}

    def _blocked(self, ticket):
        def node(one, ours):
            return {"number": one.number, "repository": {"nameWithOwner": f"acme/{self.name if ours else 'lib'}"}}

        nodes = [node(one, ours) | {"closed": one.state != "open"} for one, ours in self.blockers_of(ticket)]
        return node(ticket, True) | {"blockedBy": {"nodes": nodes}}
