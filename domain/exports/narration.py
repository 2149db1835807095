"""Exports and pruning, as rows of a Task's timeline."""

from domain.exports.export import RETRIES, ExportBuilt, ExportDelivered, ExportFailed
from domain.exports.retention import ArchivePruned
from domain.exports.sizes import size_text
from domain.log import Event
from domain.tasks.narration import Row
from domain.text import counted, listing

_PLACES = {None: "Building the Export", "directory": "Delivery to the directory", "s3": "Delivery to S3"}


def narrate(event: Event) -> Row | None:
    match event:
        case ExportBuilt(bundle=bundle):
            redacted = f"{counted(sum(bundle.redactions.values()), 'secret')} redacted"
            partial = ", partial" if bundle.partial else ""
            return Row("EXPORT", f"Built {bundle.name} ({size_text(bundle.size)}, {redacted}{partial})")
        case ExportDelivered():
            return Row("EXPORT", f"Delivered to {event.location}", "good")
        case ExportFailed():
            when = event.retry_at and f"Retry {event.failures} of {len(RETRIES)} at {event.retry_at:%H:%M} UTC"
            end = "Retries exhausted" if event.failures > len(RETRIES) else "It is not tried again"
            return Row("EXPORT", f"{_PLACES[event.destination]} failed: {event.reason} {when or end}.", "bad")
        case ArchivePruned():
            what = f"{counted(len(event.files), 'file')}, {size_text(event.size)}"
            return Row("ARCHIVE", f"Pruned by the {event.limit} limit ({what}): {listing(event.files)}")
    return None
