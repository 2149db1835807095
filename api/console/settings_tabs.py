"""Where each setting is shown, and what it is called there. One that is not named here goes on the last tab."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    """A setting goes to the section with the longest of `keys` that is its key or its family.

    `more` is a template in templates/settings/ that follows the fields. It shows its tab's `query`.
    """

    title: str
    keys: str = ""
    more: str | None = None
    workspace_only: bool = False
    own_panel: bool = False


@dataclass(frozen=True)
class Tab:
    path: str
    title: str
    sections: tuple[Section, ...]
    query: str = ""
    workspace_query: str = ""


_SECRETS = "secrets(workspace: $workspace) { name workspace setAt }"
_UNPLACED = Section("Other settings")

PROMPTS = Tab("/settings/prompts", "Prompts", (Section("Prompts", "prompts"),))
OTHER = Tab("/settings/other", "Other", (_UNPLACED,))
TABS = (
    Tab(
        "/settings",
        "Execution",
        (
            Section("Task defaults", "defaults"),
            Section("Routing Labels", "routing"),
            Section("How much runs", "autoRunner limits attempts"),
            Section("Unattended drive", "merge attempts.continue permissions"),
            Section("Agent Messages", "agentMessages"),
            Section("Conversations", "conversations"),
            Section("Best of N", "bestOf"),
            Section("Guardrails", "guardrails"),
            Section("Budgets", "budget"),
            Section("Worktrees", "worktree git"),
        ),
    ),
    Tab(
        "/settings/verification",
        "Verification",
        (Section("Before a merge", "checks review"), Section("Before an Epic merges", "epicChecks")),
    ),
    PROMPTS,
    Tab(
        "/settings/integrations",
        "Integrations",
        (
            Section("Issue Tracker", "tracker", "tracker", workspace_only=True),
            Section("Code Repository", "forge", "forge", workspace_only=True),
            Section("Triage Labels", "tracker.labels", workspace_only=True),
            Section("Harnesses", "harnesses", "harnesses"),
            Section("Prices", "prices"),
            Section("Teams", "teams"),
        ),
        _SECRETS,
        "tracker(workspace: $workspace) { line problem triage { readyForAgent readyForHuman epic wayfinderMap } }"
        " codeRepository(workspace: $workspace) { detected name url tokenSecret offersSecret problem }",
    ),
    Tab(
        "/settings/archive",
        "Archive & Export",
        (
            Section("Archive retention", "archive"),
            Section("Export", "export"),
            Section("Directory Destination", "export.directory", "directory"),
            Section("S3 Destination", "export.s3", "s3"),
            Section("Redaction patterns", "export.redaction", "baseline"),
        ),
        _SECRETS + " redactionPatterns { id regex baseline }",
    ),
    Tab(
        "/settings/notifications",
        "Notifications",
        (Section("Channels", more="channels"), Section("Links", "notifications")),
        "channels { name target events workspace failure lastDeliveredAt }"
        " notificationEvents { name description default }",
    ),
    Tab(
        "/settings/security",
        "Security",
        (
            Section("Operator password", more="password"),
            Section("Permission rules", more="rules", own_panel=True),
            Section("Secrets", more="secrets"),
        ),
        _SECRETS + " hasPassword permissionRules(workspace: $workspace) { workspace kind }",
    ),
    Tab(
        "/settings/workspaces",
        "Workspaces",
        (Section("Repositories", more="workspaces"),),
        "repositories: workspaces { name path baseBranch }",
    ),
    OTHER,
)

_LABELS = {
    "autoRunner.enabled": "Auto-Runner",
    "limits.machine": "At once on this machine",
    "limits.workspace": "At once in a Workspace",
    "attempts.max": "Attempts for one Task",
    "attempts.continue": "Continue attempts",
    "merge.fate": "Merge fate",
    "permissions.unattended": "Permissions",
    "agentMessages.enabled": "Let Attempts message each other",
    "routing.labels": "Routes",
    "checks": "Checks and Critics",
    "review.required": "Review by a person",
    "git.timeoutSeconds": "Git timeout (seconds)",
    "worktree.setup": "Setup command",
    "worktree.copy": "Files to copy",
    "guardrails.workMinutes": "Working time (minutes)",
    "budget.taskDollars": "Dollars a Task",
    "budget.taskTokens": "Tokens a Task",
    "budget.dayDollars": "Dollars a day",
    "budget.dayTokens": "Tokens a day",
    "teams.defaultModel": "Default Model",
    "teams.roots": "Folders that may be granted",
    "teams.vm": "Virtual machine",
    "prices": "Your own prices",
    "tracker.pollSeconds": "Poll interval (seconds)",
    "tracker.kind": "Configured Tracker",
    "tracker.forgejo.tokenSecret": "Token Secret name",
    "tracker.jira.tokenSecret": "Token Secret name",
    "forge.kind": "Override",
    "forge.url": "Home page",
    "forge.pollSeconds": "Poll interval (seconds)",
    "forge.syncBase": "Keep the base in step",
    "archive.retention.days": "Keep for (days)",
    "archive.retention.maxMegabytes": "Max total size (MB)",
    "export.enabled": "Export on terminal disposition",
    "export.dispositions": "Dispositions to export",
    "export.s3.forcePathStyle": "Force path-style",
    "export.redaction.patterns": "Added patterns",
}
_SHOWN_WHEN = {
    "tracker.gitlab": {"tracker.kind": "gitlab"},
    "tracker.forgejo": {"tracker.kind": "forgejo"},
    "tracker.jira": {"tracker.kind": "jira"},
    "tracker.jira.email": {"tracker.kind": "jira", "tracker.jira.authMode": "cloud"},
    "tracker.localMarkdown": {"tracker.kind": "local-markdown"},
}
_FAMILIES = {family: section for tab in TABS for section in tab.sections for family in section.keys.split()}


def section_of(key: str) -> Section:
    while key and key not in _FAMILIES:
        key = key.rpartition(".")[0]
    return _FAMILIES.get(key, _UNPLACED)


def shown_when(key: str) -> dict[str, str]:
    """The values that other settings must have for this one to matter."""
    return _SHOWN_WHEN.get(key) or _SHOWN_WHEN.get(key.rpartition(".")[0], {})


def label_of(key: str) -> str:
    """Unless it has a label of its own, the end of its key in words. With no section to go by, all of the key."""
    name = key.replace(".", " ") if section_of(key) is _UNPLACED else key.rpartition(".")[2]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
    words = re.sub(r"(?i)\b(url|jql)\b", lambda found: found[0].upper(), words)
    return _LABELS.get(key) or re.sub(r" (seconds|minutes)$", r" (\1)", words)
