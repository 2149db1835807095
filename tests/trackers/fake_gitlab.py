"""GitLab's wire, after its API reference and the entities and GraphQL types in its source."""

from adapters.trackers.gitlab import GitLab
from tests.support.wire import Answer, route
from tests.trackers.hosted_site import HostedSite, label_changes

PROJECT = "/api/v4/projects/acme%2Fweb%2Fshop"
ISSUE = PROJECT + "/issues/{iid}"
PEOPLE = ["harmonic", "maintainer", "triager", "guest", "outsider"]
LEVELS = {"harmonic": 30, "maintainer": 40, "triager": 15, "guest": 10}
NOTES = {
    "title": '<p>changed title from <code class="idiff">a</code> to <code class="idiff">b</code></p>',
    "body": "changed the description",
    "tick": "marked the checklist item **one** as completed",
}


def user(name):
    return name and {"id": PEOPLE.index(name), "username": name}


class FakeGitLab(HostedSite):
    comment_post = "POST .*/notes"

    def __init__(self, clis, logins):
        super().__init__(clis.tls)
        self._logins = logins
        clis.sign_in_to_gitlab(self.host, self.token)

    def tracker(self):
        return GitLab(self._logins.gitlab(self.host), "acme/web/shop")

    def move_away(self, ref):
        super().move_away(ref)
        self.close(ref)

    def refuse(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return Answer(401, {"error": "invalid_token", "error_description": "Token is expired."})
        return None if self.visible or "/projects/" not in request.path else Answer(404, {"message": "404 Not Found"})

    def _json(self, ticket):
        return {
            "iid": ticket.number,
            "title": ticket.title,
            "description": ticket.body or None,
            "web_url": f"{self.url}/acme/web/shop/-/issues/{ticket.number}",
            "state": "opened" if ticket.state == "open" else "closed",
            "labels": ticket.labels,
            "author": user(ticket.author),
            "moved_to_id": 9000 if ticket.moved else None,
            "_links": {
                "closed_as_duplicate_of": f"{self.url}{PROJECT}/issues/1" if ticket.state == "dropped" else None
            },
        }

    def _open(self):
        return [ticket for ticket in self.tickets.values() if ticket.state == "open"]

    @route("GET", "/api/v4/user")
    def account(self, request):
        return user("harmonic")

    @route("GET", PROJECT)
    def project(self, request):
        return {"path_with_namespace": "acme/web/shop"}

    @route("GET", PROJECT + "/issues")
    def issues(self, request):
        listed = self._open() if request.query.get("state") == "opened" else list(self.tickets.values())
        page = self.paged(request, listed if request.query.get("sort") == "asc" else listed[::-1], default=20)
        return Answer(200, [self._json(ticket) for ticket in page.body], page.headers)

    @route("GET", ISSUE)
    def issue(self, request, iid):
        return self._json(self.at(iid)) if self.at(iid) else Answer(404, {"message": "404 Not found"})

    @route("PUT", ISSUE)
    def update(self, request, iid):
        if label := request.json.get("add_labels"):
            self.label(iid, label, "harmonic")
        if label := request.json.get("remove_labels"):
            self.unlabel(iid, label, "harmonic")
        if request.json.get("state_event") == "close":
            self.close(iid)
        return self._json(self.at(iid))

    @route("GET", ISSUE + "/notes")
    def notes(self, request, iid):
        ticket = self.at(iid)
        notes = [(one.by, NOTES[one.what], one.at, True) for one in ticket.history if one.what in NOTES]
        notes += [(by, text, self._clock, False) for by, text in ticket.comments]
        listed = [
            {"author": user(by), "body": body, "created_at": at.isoformat(), "system": system}
            for by, body, at, system in notes
        ]
        return self.paged(request, listed, default=20)

    @route("POST", ISSUE + "/notes")
    def add_note(self, request, iid):
        if "/close" in request.json["body"].splitlines():
            self.close(iid)
        self.at(iid).comments.append(("harmonic", request.json["body"]))
        return Answer(201, request.json)

    @route("GET", ISSUE + "/resource_label_events")
    def label_events(self, request, iid):
        events = [
            {"action": "add" if added else "remove", "created_at": one.at.isoformat()}
            | {"user": user(one.by), "label": {"name": label}}
            for one in self.at(iid).history
            for added, label in label_changes(one)
        ]
        return self.paged(request, events, default=20)

    @route("GET", PROJECT + "/members/all/{id_}")
    def member(self, request, id_):
        level = LEVELS.get(PEOPLE[int(id_)])
        return {"id": int(id_), "access_level": level} if level else Answer(404, {"message": "404 Not found"})

    @route("GET", PROJECT + "/members/all")
    def members(self, request):
        listed = [user(name) | {"access_level": level} for name, level in LEVELS.items()]
        return self.paged(request, [one for one in listed if str(one["id"]) in request.query["user_ids"].split(",")])

    @route("POST", "/api/graphql")
    def graphql(self, request):
        assert request.json["variables"]["path"] == "acme/web/shop"
        start, listed = int(request.json["variables"]["after"] or 0), self._open()
        linked, some = [one for one in self.tickets.values() if one.blockers], listed[start : start + 100]
        items = {
            "pageInfo": {"hasNextPage": start + 100 < len(listed), "endCursor": str(start + 100)},
            "nodes": [{"iid": str(one.number), "widgets": self._widgets(one, linked)} for one in some],
        }
        return {"data": {"project": {"fullPath": "acme/web/shop", "workItems": items}}}

    def _widgets(self, ticket, linked):
        def item(one, ours=True):
            home = {"fullPath": "acme/web/shop" if ours else "acme/lib"}
            return {"iid": str(one.number), "state": "OPEN" if one.state == "open" else "CLOSED", "namespace": home}

        links = [{"linkType": "is_blocked_by", "workItem": item(*pair)} for pair in self.blockers_of(ticket)]
        blocked = [one for one in linked if ticket.number in one.blockers]
        links += [{"linkType": "blocks", "workItem": item(one)} for one in blocked]
        return [{}, {"parent": ticket.parent and item(self.at(ticket.parent))}, {"linkedItems": {"nodes": links}}]
