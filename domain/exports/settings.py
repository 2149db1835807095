"""Settings for Exports and for retention."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from domain.errors import InvalidError
from domain.exports import patterns
from domain.exports.patterns import Pattern
from domain.setup.scope import Scope
from domain.setup.setting import PER_WORKSPACE, Setting

Disposition = Literal["done", "cancelled", "deleted"]
S3_KEY_ID, S3_SECRET_KEY = "S3_ACCESS_KEY_ID", "S3_SECRET_ACCESS_KEY"
"""The names of the Secrets that the S3 Destination signs with."""

_Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*\Z", max_length=1000)]
_Region = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][\w-]{0,62}\Z")]
_Limit = Annotated[float, Meta(gt=0, le=1e9)]


def _vet_path(scope: Scope, path: str | None) -> None:
    if path and not (PurePosixPath(path).is_absolute() or path.startswith("~/")):
        raise InvalidError(f"{path!r} is not an absolute path. Give the whole path, as the service sees it.")


def _vet_endpoint(scope: Scope, endpoint: str | None) -> None:
    try:
        if endpoint:
            url = urlsplit(endpoint)
            extra = url.path.strip("/") or url.query or url.fragment or "@" in url.netloc or " " in endpoint
            if url.scheme not in ("http", "https") or not url.hostname or url.port == 0 or extra:
                raise ValueError
    except ValueError:
        # The text is not repeated, as it may hold a password.
        raise InvalidError("An endpoint is a scheme, a host and at most a port. Write https://HOST:PORT.") from None


def _vet_bucket(scope: Scope, bucket: str | None) -> None:
    if bucket and not re.fullmatch(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", bucket):
        fix = "Give the name alone: 3 to 63 small letters, digits, '.' or '-'."
        raise InvalidError(f"{bucket[:80]!r} cannot be a bucket. {fix}")


def _vet_prefix(scope: Scope, prefix: str) -> None:
    if {".", ".."} & set(prefix.split("/")):
        raise InvalidError("A prefix cannot have '.' or '..' as a folder. Write it like team/exports.")


ENABLED = Setting[bool]("export.enabled", bool, False, PER_WORKSPACE, "Export each Task as it ends.")
DISPOSITIONS = Setting[tuple[Disposition, ...]](
    "export.dispositions",
    tuple[Disposition, ...],
    ("done", "cancelled", "deleted"),
    PER_WORKSPACE,
    "The endings that are exported unasked. A deleted Task that no agent worked on never is.",
)
DIRECTORY = Setting[bool]("export.directory.enabled", bool, False, PER_WORKSPACE, "Send Exports to a directory.")
DIRECTORY_PATH = Setting[str | None](
    "export.directory.path",
    _Line | None,
    None,
    PER_WORKSPACE,
    "That directory, on the service's machine. It is made if it is missing.",
    vet=_vet_path,
)
S3 = Setting[bool](
    "export.s3.enabled",
    bool,
    False,
    PER_WORKSPACE,
    f"Send Exports to an S3 bucket. Its keys are the Secrets {S3_KEY_ID} and {S3_SECRET_KEY}; "
    "with neither set, the machine's own AWS credentials are used.",
)
S3_ENDPOINT = Setting[str | None](
    "export.s3.endpoint", _Line | None, None, PER_WORKSPACE, "The store's URL. With none set, AWS.", vet=_vet_endpoint
)
S3_REGION = Setting[str | None](
    "export.s3.region", _Region | None, None, PER_WORKSPACE, "The bucket's region. With none set, the store is asked."
)
S3_BUCKET = Setting[str | None](
    "export.s3.bucket", _Line | None, None, PER_WORKSPACE, "A bucket that exists.", vet=_vet_bucket
)
S3_PREFIX = Setting[str](
    "export.s3.prefix", _Line, "", PER_WORKSPACE, "The folder in the bucket that Exports go under.", vet=_vet_prefix
)
S3_PATH_STYLE = Setting[bool](
    "export.s3.forcePathStyle", bool, False, PER_WORKSPACE, "Name the bucket in the path, not in the host name."
)
PATTERNS: Setting[tuple[Pattern, ...]] = Setting(
    "export.redaction.patterns",
    Annotated[tuple[Pattern, ...], Meta(max_length=100)],
    (),
    PER_WORKSPACE,
    "More to redact, each an `id` and an RE2 `regex`. A Workspace's patterns run as well as the global ones.",
    vet=lambda scope, added: patterns.vet(added, scope.inherited(PATTERNS)),
)
KEEP_DAYS = Setting[float | None](
    "archive.retention.days",
    _Limit | None,
    None,
    PER_WORKSPACE,
    "Prune a Task's Archive this many days after the Task ended. With none set, age prunes nothing.",
)
KEEP_MEGABYTES = Setting[float | None](
    "archive.retention.maxMegabytes",
    _Limit | None,
    None,
    PER_WORKSPACE,
    "Prune the oldest Archives while all together are larger than this. With none set, size prunes nothing.",
)


def added_patterns(scope: Scope) -> tuple[Pattern, ...]:
    return tuple(dict.fromkeys((*Scope(scope.setup)[PATTERNS], *scope[PATTERNS])))
