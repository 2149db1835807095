"""What differs in a checkout."""

from dataclasses import dataclass

from adapters.git.command import Git


@dataclass(frozen=True)
class Change:
    """`code` is git's: two letters for the index and the files, `?` if untracked, `!` if ignored."""

    path: str
    code: str
    staged: str | None = None
    conflicted: bool = False


@dataclass(frozen=True)
class Status:
    head: str
    branch: str | None
    changes: list[Change]

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]


async def status(git: Git, *options: str) -> Status:
    # Each default is spelled out, because the user's configuration can change it.
    defaults = ("--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
    output = await git("status", "--porcelain=v2", "--branch", "-z", *defaults, *options)
    headers, changes = {}, []
    for record in filter(None, output.split("\0")):
        match record[0]:
            case "#":
                _, name, value = record.split(" ", 2)
                headers[name] = value
            case "1":
                fields = record.split(" ", 8)
                changes.append(Change(fields[8], fields[1], staged=fields[7]))
            case "u":
                fields = record.split(" ", 10)
                changes.append(Change(fields[10], fields[1], conflicted=True))
            case code:
                changes.append(Change(record[2:], code))
    branch = headers["branch.head"]
    return Status(headers["branch.oid"], None if branch == "(detached)" else branch, changes)


def unobtrusive(git: Git) -> Git:
    """For looking into the operator's checkout: a plain status takes the index lock, and fails their commit."""
    return git.given(GIT_OPTIONAL_LOCKS="0")
