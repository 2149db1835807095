"""Jira's wire: Cloud's after the version 3 API reference, and Data Center's after version 2."""

import re
from base64 import b64encode

from adapters.trackers.jira import Jira, JiraSite, jira_client
from tests.support.wire import Answer, route
from tests.trackers.hosted_site import TOKEN, HostedSite

API = "/jira/rest/api/{version}"
ISSUE = API + "/issue/{key}"
EPIC_LINK = "customfield_10408"
CATEGORIES = {"To Do": "new", "Selected": "new", "Won't Do": "done", "Done": "done"}
CATEGORIES |= dict.fromkeys(("In Progress", "In Review", "Testing"), "indeterminate")
MISSING = Answer(404, {"errorMessages": ["It does not exist or you do not have permission to see it."], "errors": {}})
NAMES = {"title": "summary", "body": "description"}


def status(name):
    return {"name": name, "statusCategory": {"key": CATEGORIES[name]}}


class FakeJira(HostedSite):
    prefix, page = "SHOP-", 50
    comment_post = "POST .*/comment"

    def __init__(self, cloud):
        super().__init__()
        self.cloud, self.key, self.clients = cloud, "SHOP", []
        self.offered, self.resolutions, self.administers = list(CATEGORIES), [], True
        self.unindexed, self.unmatched = set(), set()

    def tracker(self, **settings):
        usual = {"url": f"{self.url}/jira", "project": "SHOP", "pickup_status": "In Progress"}
        site = JiraSite(email="bot@example.com" if self.cloud else None, **usual | settings)
        self.clients.append(jira_client(site, f"{TOKEN}\n", "JIRA_TOKEN"))
        return Jira(self.clients[-1], site)

    def put(self, ref, name, by="maintainer", resolution=None):
        ticket = self.at(ref)
        self.note(ticket, by, "status", ticket.status, name)
        ticket.status, ticket.resolution = name, resolution

    def close(self, ref, done=True):
        self.put(ref, "Done", resolution="Done" if done else "Won't Do")

    def reopen(self, ref):
        self.put(ref, "To Do")

    def claimed(self, ref):
        return self.at(ref).status == "In Progress"

    def refuse(self, request):
        """A bad token makes the caller anonymous."""
        if not request.path.startswith(f"/jira/rest/api/{3 if self.cloud else 2}/"):
            return Answer(404, b"<html>Oops</html>")
        basic = b64encode(f"bot@example.com:{self.token}".encode()).decode()
        known = request.headers.get("authorization") == (f"Basic {basic}" if self.cloud else f"Bearer {self.token}")
        if request.path.endswith("/myself"):
            return None if known else Answer(401, b"Client must be authenticated to access this resource.")
        if known and self.visible:
            return None
        if request.path.endswith("/field"):
            return Answer(200, [])
        return Answer(200, {"issues": [], "total": 0, "isLast": True}) if "/search" in request.path else MISSING

    def _user(self, name):
        return name and {"accountId" if self.cloud else "name": f"id-{name}", "displayName": name.title()}

    def _text(self, text):
        blocks = [{"type": "paragraph", "content": [{"type": "text", "text": part}]} for part in text.split("\n\n")]
        return ({"type": "doc", "version": 1, "content": blocks} if self.cloud else text) if text else None

    def _json(self, ticket, wanted):
        def link(side, one, ours=True):
            other = {"key": f"{'SHOP' if ours else 'LIB'}-{one.number}", "fields": {"status": status(one.status)}}
            return {"type": {"name": "Blocks", "inward": "is blocked by", "outward": "blocks"}, side: other}

        links = [link("inwardIssue", *pair) for pair in self.blockers_of(ticket)]
        links += [link("outwardIssue", one) for one in self._linked if ticket.number in one.blockers]
        parent = ticket.parent and f"SHOP-{ticket.parent}"
        fields = {
            "summary": ticket.title,
            "description": self._text(ticket.body),
            "labels": ticket.labels,
            "status": status(ticket.status),
            "resolution": ticket.resolution and {"name": ticket.resolution},
            "issuetype": {"name": "Epic" if ticket.kind == "epic" else "Story"},
            "issuelinks": links,
        } | ({"parent": parent and {"key": parent}} if self.cloud else {EPIC_LINK: parent})
        key = f"{'LIB' if ticket.moved else self.key}-{ticket.number}"
        return {"key": key, "fields": {name: fields[name] for name in wanted if name in fields}}

    def answer(self, request):
        self._linked = [ticket for ticket in self.tickets.values() if ticket.blockers]
        return super().answer(request)

    def _matching(self, jql):
        listed = [one for one in self.tickets.values() if CATEGORIES[one.status] != "done" and not one.moved]
        if jql.startswith("key in"):
            return [one for one in listed if f'"SHOP-{one.number}"' in jql]
        assert re.fullmatch(r'(?s)project = "SHOP" AND [^()]+( AND \(.+\))? ORDER BY key ASC', jql)
        hidden = self.unindexed | (self.unmatched if " AND (" in jql else set())
        return [one for one in listed if f"SHOP-{one.number}" not in hidden]

    @route("POST", API + "/search/jql")
    def search(self, request, version):
        start, listed = int(request.json.get("nextPageToken", 0)), self._matching(request.json["jql"])
        issues = [self._json(one, request.json["fields"]) for one in listed[start : start + self.page]]
        last = start + self.page >= len(listed)
        return {"issues": issues, "isLast": last} | ({} if last else {"nextPageToken": str(start + self.page)})

    @route("POST", API + "/search")
    def search_by_offset(self, request, version):
        if self.cloud:
            return Answer(410, {"errorMessages": ["The requested API has been removed."]})
        start, listed = request.json.get("startAt", 0), self._matching(request.json["jql"])
        issues = [self._json(one, request.json["fields"]) for one in listed[start : start + self.page]]
        return {"issues": issues, "startAt": start, "maxResults": self.page, "total": len(listed)}

    @route("GET", API + "/myself")
    def myself(self, request, version):
        return self._user("harmonic")

    @route("GET", API + "/field")
    def fields(self, request, version):
        return [{"id": "issuekey"}, {"id": EPIC_LINK, "schema": {"custom": "com.pyxis.greenhopper.jira:gh-epic-link"}}]

    @route("GET", API + "/project/SHOP")
    def project(self, request, version):
        return {"key": self.key}

    @route("GET", API + "/project/SHOP/statuses")
    def statuses(self, request, version):
        return [{"name": "Story", "statuses": [status(name) for name in CATEGORIES]}]

    @route("GET", ISSUE)
    def issue(self, request, version, key):
        if not (ticket := self.at(key)):
            return MISSING
        changelog = {"changelog": {"histories": self._changes(key)}} if "expand" in request.query else {}
        return self._json(ticket, request.query["fields"].split(",")) | changelog

    @route("GET", "/jira/rest/api/3/issue/{key}/changelog")
    def changelog(self, request, key):
        return self._slice(request, "values", self._changes(key))

    def _changes(self, key):
        def item(one):
            before, after = (" ".join(side) if one.what == "labels" else side for side in (one.before, one.after))
            return {"field": NAMES.get(one.what, one.what), "fromString": before, "toString": after}

        return [
            {"created": f"{one.at:%Y-%m-%dT%H:%M:%S.000%z}", "author": self._user(one.by), "items": [item(one)]}
            for one in self.at(key).history
        ]

    def _slice(self, request, name, items):
        start = int(request.query.get("startAt", 0))
        return {name: items[start : start + self.page], "startAt": start, "total": len(items)}

    @route("GET", API + "/user/permission/search")
    def permitted(self, request, version):
        if not self.administers:
            return Answer(403, {"errorMessages": ["You must administer the project."]})
        asked = request.query["accountId" if self.cloud else "username"]
        return [self._user(name) for name in ("maintainer", "triager", "outsider2") if f"id-{name}".startswith(asked)]

    @route("GET", ISSUE + "/transitions")
    def transitions(self, request, version, key):
        screen = {"resolution": {"allowedValues": [{"name": name} for name in self.resolutions]}}
        listed = [
            {"id": str(number), "name": "Go", "to": status(name)}
            | {"fields": screen if self.resolutions and name == "Done" else {}}
            for number, name in enumerate(self.offered)
            if name != self.at(key).status
        ]
        return {"transitions": listed}

    @route("POST", ISSUE + "/transitions")
    def transition(self, request, version, key):
        name = self.offered[int(request.json["transition"]["id"])]
        resolution = request.json.get("fields", {}).get("resolution", {}).get("name")
        if resolution not in (self.resolutions if self.resolutions and name == "Done" else [None]):
            return Answer(400, {"errorMessages": [], "errors": {"resolution": "Required, or not on the screen."}})
        self.put(key, name, "harmonic", resolution)
        return Answer(204)

    @route("GET", ISSUE + "/comment")
    def list_comments(self, request, version, key):
        comments = [{"author": self._user(by), "body": self._text(text)} for by, text in self.at(key).comments]
        return self._slice(request, "comments", comments)

    @route("POST", ISSUE + "/comment")
    def add_comment(self, request, version, key):
        body = request.json["body"]
        assert isinstance(body, dict if self.cloud else str)
        text = "\n\n".join(block["content"][0]["text"] for block in body["content"]) if self.cloud else body
        self.at(key).comments.append(("harmonic", text))
        return Answer(201, {"id": "1"})
