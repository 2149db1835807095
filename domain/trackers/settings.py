"""Settings for a Workspace's issue tracker."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from domain.setup.setting import Level, Setting
from domain.setup.settings import RelativePath
from domain.text import Label, Name
from domain.trackers.port import Kind, Triage

WORKSPACE_ONLY = (Level.WORKSPACE,)

Choice = Literal["auto", Kind]
EpicSource = Literal["labels", "milestones"]
JiraAuth = Literal["cloud", "data-center"]
# A password in an address would end up in the log.
BaseUrl = Annotated[str, Meta(pattern=r"^https?://[^\s/@?#\x00-\x1f]+(/[^\s?#\x00-\x1f]*)?\Z", max_length=500)]
OwnerAndName = Annotated[str, Meta(pattern=r"^\w[\w.-]*/(?!\.\.?\Z)[\w.-]+\Z")]
ProjectPath = Annotated[str, Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*\Z")]
ProjectKey = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_]*\Z")]
Jql = Annotated[str, Meta(pattern=r"^[^\x00]{1,2000}\Z")]


def _optional(key: str, type_: Any, help_: str) -> Setting[str | None]:
    return Setting(f"tracker.{key}", type_ | None, None, WORKSPACE_ONLY, help_)


def _secret(tracker: str, default: str) -> Setting[str]:
    help_ = "The name of the Workspace's Secret that holds the token."
    return Setting(f"tracker.{tracker}.tokenSecret", Name, default, WORKSPACE_ONLY, help_)


def _triage(key: str, role: str, default: str) -> Setting[str | None]:
    help_ = f"The label for {role}. With none set, the one in docs/agents/triage-labels.md, or else `{default}`."
    return _optional(f"labels.{key}", Label, help_)


ENABLED = Setting[bool]("tracker.enabled", bool, False, WORKSPACE_ONLY, "Mirror the tracker's issues onto the board.")
POLL_SECONDS = Setting[int](
    "tracker.pollSeconds", Annotated[int, Meta(ge=5, le=86_400)], 60, WORKSPACE_ONLY, "How often the tracker is polled."
)
KIND = Setting[Choice](
    "tracker.kind",
    Choice,
    "auto",
    WORKSPACE_ONLY,
    "Which tracker. With auto, the one that docs/agents/issue-tracker.md names, or else the forge that hosts the code.",
)

GITLAB_PROJECT = _optional("gitlab.project", ProjectPath, "Such as group/name. With none set, the origin remote's.")

FOLDER = _optional("localMarkdown.folder", RelativePath, "The folder that holds the tickets. With none set, .scratch.")

FORGEJO_URL = _optional("forgejo.baseUrl", BaseUrl, "The server's address, such as https://code.example.com. Required.")
FORGEJO_REPOSITORY = _optional("forgejo.repository", OwnerAndName, "As owner/name. Required.")
FORGEJO_EPICS = Setting[EpicSource](
    "tracker.forgejo.epicSource",
    EpicSource,
    "labels",
    WORKSPACE_ONLY,
    "Whether Epics are labelled issues or Milestones.",
)
FORGEJO_SECRET = _secret("forgejo", "FORGEJO_TOKEN")

JIRA_URL = _optional("jira.baseUrl", BaseUrl, "The site's address, such as https://acme.atlassian.net. Required.")
JIRA_AUTH = Setting[JiraAuth](
    "tracker.jira.authMode",
    JiraAuth,
    "cloud",
    WORKSPACE_ONLY,
    "Cloud takes an email address and an API token. Data Center takes a personal access token.",
)
JIRA_EMAIL = _optional("jira.email", Label, "The account that the API token belongs to. Required for Cloud.")
JIRA_PROJECT = _optional("jira.projectKey", ProjectKey, "Such as SHOP. Required.")
JIRA_JQL = _optional("jira.extraJql", Jql, "Only issues that also match this JQL are mirrored.")
JIRA_PICKUP = _optional("jira.pickupStatus", Label, "The status that an issue moves to when an agent starts on it.")
JIRA_DONE = _optional("jira.doneStatus", Label, "The status that an issue moves to when its work is merged.")
JIRA_REOPEN = _optional("jira.reopenStatus", Label, "The status that an issue goes back to when Harmonic lets it go.")
JIRA_SECRET = _secret("jira", "JIRA_TOKEN")

TRIAGE = {
    "ready_for_agent": _triage("readyForAgent", "issues that an agent may take", Triage().ready_for_agent),
    "ready_for_human": _triage("readyForHuman", "issues that need a person", Triage().ready_for_human),
    "epic": _triage("epic", "Epics", Triage().epic),
    "wayfinder_map": _triage("wayfinderMap", "Wayfinder maps", Triage().wayfinder_map),
}
