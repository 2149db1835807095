"""The documents that an Export holds beside the Archive's own files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

import msgspec

from domain.audit import attestation
from domain.exports.export import Export, file_name
from domain.exports.settings import Disposition
from domain.log import Entry
from domain.tasks.state import Attempt, Letter, Task

FORMAT = 1
MANIFEST = "manifest.json"
MEMBERS = "members.json"

_GUIDE = {
    "ticket.json": "The Task and its Attempts",
    "timeline.json": "What happened, in order",
    "operator-inputs.json": "Each thing that a person or an API key did to the Task",
    MEMBERS: "The Epic's Members. Their own records are in their own Exports",
    "agent-messages.json": "The Agent Messages that it, or a Member of it, sent or received",
    "archive.json": "Which Archive this is, each file's digest before redaction, and earlier Exports",
    "attempts/": "For each Attempt and step: the prompt, the transcript, the Harness's log, a check's output",
    "merges/": "The output of checks on the merged tree, if any ran",
    MANIFEST: "Version, counts of files and redactions, and commits",
    attestation.MEMBER: "Signed digests of all the above. `harmonic audit verify FILE` checks them",
}


@dataclass(frozen=True)
class Record:
    """All that is known of a Task as it is exported. `files` are those that its Archive still has."""

    task: Task
    members: Sequence[Task]
    disposition: Disposition
    at: datetime
    version: str
    instance_id: str | None
    remote: str | None
    entries: Sequence[Entry]
    timeline: Sequence[object]
    earlier: Sequence[Export]
    files: Sequence[str]
    pruned: frozenset[str]

    @property
    def name(self) -> str:
        return file_name(self.task, self.disposition, self.at)

    @property
    def missing(self) -> list[str]:
        return sorted(self.pruned.union(file.name for file in self.task.files).difference(self.files))


def documents(record: Record) -> dict[str, bytes]:
    return {
        "README.md": _readme(record).encode(),
        "ticket.json": _json(_ticket(record.task)),
        "timeline.json": _json(record.timeline),
        "operator-inputs.json": _json([_input(entry) for entry in record.entries if by_operator(entry.actor)]),
        "agent-messages.json": _json(_letters(record)),
        "archive.json": _json(_archive(record)),
        **({MEMBERS: _json([_member(member) for member in record.members])} if record.task.epic else {}),
    }


def manifest(record: Record, members: int, redactions: Mapping[str, int]) -> bytes:
    """`members` counts the files that come before it."""
    task, missing = record.task, record.missing
    return _json(
        {
            "format": FORMAT,
            "harmonicVersion": record.version,
            "taskId": task.id,
            "workspace": task.workspace,
            "disposition": record.disposition,
            "exportedAt": record.at,
            "partial": bool(missing),
            "missing": missing,
            "counts": {"files": members + 2, "archiveFiles": len(record.files), "attempts": len(task.attempts)},
            "redactions": {"total": sum(redactions.values()), "byPattern": dict(sorted(redactions.items()))},
            "git": {
                "repositoryUrl": record.remote and without_credentials(record.remote),
                "baseBranch": task.attempt.plan.base if task.attempts else None,
                "startCommit": next((a.start_commit for a in task.attempts if a.start_commit), None),
                "endCommit": next((a.end_commit for a in reversed(task.attempts) if a.end_commit), None),
                "mergeCommit": task.merge_commit,
                "attempts": [_commits(attempt) for attempt in task.attempts],
            },
        }
    )


def by_operator(actor: str) -> bool:
    return actor == "operator" or actor.startswith("key:")


def without_credentials(remote: str) -> str:
    """A URL loses its user, password and query. In `git@host:path` the user is no secret, and is needed."""
    return re.sub(r"://.*@", "://", remote).partition("?")[0] if "://" in remote else remote


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def _commits(attempt: Attempt) -> dict[str, Any]:
    return {"number": attempt.number, "startCommit": attempt.start_commit, "endCommit": attempt.end_commit}


def _letters(record: Record) -> list[Letter]:
    """One between two Members is in the record of each. The recipient's copy knows whether it was delivered."""
    letters: dict[tuple[str, int], Letter] = {}
    for task in (record.task, *record.members):
        for letter in task.letters:
            if letter.recipient == task.id or (letter.id, letter.recipient) not in letters:
                letters[letter.id, letter.recipient] = letter
    return sorted(letters.values(), key=lambda letter: letter.sent_at)


def _member(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "title": task.title,
        "issue": {"ref": task.ticket.ref, "url": task.ticket.url} if task.ticket else None,
        "state": task.state,
        "deleted": task.deleted,
        "verified": task.verified,
        "mergeCommit": task.merge_commit,
    }


def _ticket(task: Task) -> dict[str, Any]:
    return _member(task) | {
        "workspace": task.workspace,
        "prompt": task.prompt,
        "memberOf": task.member_of,
        "pullRequest": task.pull_request.url if task.pull_request else None,
        "blockers": task.blockers,
        "createdAt": task.created_at,
        "updatedAt": task.updated_at,
        "keptRefs": task.kept_refs,
        "attempts": [
            _commits(attempt)
            | {
                "outcome": attempt.outcome,
                "harness": attempt.plan.harness,
                "model": attempt.plan.model,
                "isolation": attempt.plan.isolation,
                "startedAt": attempt.started_at,
                "endedAt": attempt.ended_at,
                "checks": attempt.results,
                "failure": attempt.failure,
                "lastWords": attempt.last_words,
            }
            for attempt in task.attempts
        ],
    }


def _input(entry: Entry) -> dict[str, Any]:
    data = msgspec.to_builtins(entry.event)
    return {"position": entry.position, "at": entry.at, "actor": entry.actor, "type": data.pop("type"), "data": data}


def _archive(record: Record) -> dict[str, Any]:
    task = record.task
    return {
        "instanceId": record.instance_id,
        "workspace": task.workspace,
        "taskId": task.id,
        "createdAt": task.created_at,
        "files": task.files,
        "pruned": sorted(record.pruned),
        "exports": [
            {
                "name": export.bundle.name,
                "sha256": export.bundle.sha256,
                "disposition": export.disposition,
                "builtAt": export.build.at,
                "deliveries": export.deliveries,
            }
            for export in record.earlier
            if export.bundle
        ],
    }


def _link(url: str) -> str:
    """A Local Markdown ticket has a path, which stays text."""
    if url.startswith(("https://", "http://")):
        return f"<{quote(url, safe=':/?#@&=+,;%')}>"
    return "`" + re.sub(r"[`\s]", " ", url) + "`"


def _readme(record: Record) -> str:
    task = record.task
    facts = {
        **({"Issue": _link(task.ticket.url or task.ticket.ref)} if task.ticket else {}),
        "Workspace": task.workspace,
        "Disposition": record.disposition,
        "Created": f"{task.created_at:%Y-%m-%d %H:%M} UTC",
        "Last changed": f"{task.updated_at:%Y-%m-%d %H:%M} UTC",
        "Exported": f"{record.at:%Y-%m-%d %H:%M} UTC",
        "Attempts": len(task.attempts),
        **({"Members": ", ".join(f"Task {member.id}" for member in record.members) or "none"} if task.epic else {}),
    }
    partial = [f"This Export is partial: {MANIFEST} names the files that the Archive no longer had.", ""]
    lines = [
        f"# {'Epic' if task.epic else 'Task'} {task.id}",
        "",
        f"    {task.title}",  # As a code block, so that the title stays text.
        "",
        *(f"- {name}: {value}" for name, value in facts.items()),
        "",
        *(partial if record.missing else []),
        "| File | Holds |",
        "|---|---|",
        *(f"| `{name}` | {holds} |" for name, holds in _GUIDE.items() if task.epic or name != MEMBERS),
        "",
        f"The diff is not here. In a clone, run `git diff` on the start and end commits from {MANIFEST}.",
    ]
    return "\n".join(lines) + "\n"
