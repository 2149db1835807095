"""harmonic audit"""

import os
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.errors import InvalidError, NotFoundError
from domain.text import counted, listing
from ops.cli import terminal
from ops.cli.service import DatabaseUrl
from ops.cli.session import Session, UsageError

app = App(name="audit")

_REPORT = """query($key: String, $checkpoint: String) { audit(key: $key, checkpoint: $checkpoint) {
    intact publicKey events files checkpoint { position hash }
    findings { kind message position taskId file } pruned { taskId files } } }"""
_MAX_FILE = 10_000


@app.command
def verify(
    export_file: Annotated[Path | None, Parameter(help="An Export to verify instead.")] = None,
    /,
    *,
    key: Annotated[str | None, Parameter(help="A public key, or a file that holds one. Else this instance's.")] = None,
    checkpoint: Annotated[Path | None, Parameter(help="A file from an earlier `audit checkpoint`.")] = None,
    database_url: DatabaseUrl = None,
    session: Session = Session(),
) -> int:
    """Verify the log and the Archive, or an Export. Exits with 0 only if intact. No service need be running."""
    if export_file and checkpoint:
        raise UsageError("--checkpoint is for the log, not for an Export.")
    trusted, earlier = None if key is None else _key(key), _text(checkpoint) if checkpoint else None
    if export_file:
        report = _export(export_file, trusted or _own_key(session))
    elif _served(session):
        report = session.client.ask(_REPORT, key=trusted, checkpoint=earlier)
    else:
        report = _offline(session, database_url, trusted, earlier)
    session.show(report, lambda: _words(report, export_file))
    return 0 if report["intact"] else 1


@app.command
def key(*, session: Session = Session()) -> None:
    """Print this instance's public key, for whoever must verify its Exports."""
    public_key = _own_key(session)
    session.show({"publicKey": public_key}, public_key)


@app.command
def checkpoint(*, session: Session = Session()) -> None:
    """Print the latest signed checkpoint. Keep it elsewhere, and give it to a later `audit verify`."""
    if _served(session):
        sealed = session.client.ask("{ auditCheckpoint }")
    else:
        from adapters.store.notary import last_checkpoint

        sealed = (last_checkpoint(session.directory.path) or b"").decode(errors="replace").strip()
    if not sealed:
        raise NotFoundError(
            f"{session.directory.path} has no checkpoint. Name the data directory that Harmonic ran on."
        )
    print(terminal.safe(sealed))


def _served(session: Session) -> bool:
    return bool(os.environ.get("HARMONIC_URL")) or session.directory.held


def _own_key(session: Session) -> str:
    from adapters.signing import InstanceKey

    if os.environ.get("HARMONIC_URL"):
        return str(session.client.ask("{ auditKey }"))
    try:
        return InstanceKey.read(session.directory.path).public_key
    except NotFoundError as error:
        raise NotFoundError(f"{error} To verify another instance's Export, give its public key with --key.") from None


def _key(given: str) -> str:
    from domain.audit.seal import read_key

    if os.path.isfile(given):  # noqa: PTH113 - unlike Path.is_file, it takes text of any length
        return read_key(_text(Path(given)))
    try:
        return read_key(given)
    except InvalidError as error:
        raise InvalidError(f"--key is neither a file nor a key. {error}") from None


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_FILE + 1)
    if len(data) > _MAX_FILE:
        raise InvalidError(f"{path} is too large to be a key or a checkpoint. Check that path.")
    return data.decode("utf-8-sig", "replace")


def _export(path: Path, public_key: str) -> Any:
    from msgspec import to_builtins

    from adapters.audit import export

    return to_builtins(export.verify(path, public_key))


def _offline(session: Session, database_url: str | None, trusted: str | None, earlier: str | None) -> Any:
    import asyncio

    from msgspec import to_builtins

    from adapters.archive import Archive
    from adapters.signing import InstanceKey
    from adapters.store.notary import last_checkpoint
    from ops.wiring.stores import held_database
    from processes.audit import Audit

    directory = session.directory
    own = InstanceKey.read(directory.path)

    async def run() -> Any:
        async with held_database(directory, database_url) as conninfo:
            audit = Audit(conninfo, own, Archive(directory.archive), lambda: last_checkpoint(directory.path))
            return to_builtins(await audit.verify(trusted, earlier))

    return asyncio.run(run())


def _words(report: Any, export_file: Path | None) -> terminal.Styled:
    pruned = [f"Retention pruned from Task {p['taskId']}: {listing(p['files'], 3)}." for p in report["pruned"]]
    if len(pruned) > 10:
        pruned[10:] = [f"It also pruned from {counted(len(pruned) - 10, 'more Task')}; --json lists them all."]
    if report["findings"]:
        found = [terminal.paint(finding["message"], "bad") for finding in report["findings"]]
        return terminal.lines([*found, *pruned, f"{export_file or 'The record'} is not intact."])
    if export_file:
        checked = counted(report["files"], "file")
    else:
        checked = f"{counted(report['events'], 'event')} and {counted(report['files'], 'Archive file')}"
    return terminal.lines([terminal.paint(f"Intact: {checked}, signed by {report['publicKey']}.", "good"), *pruned])
