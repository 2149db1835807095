"""harmonic doctor"""

import os
from typing import Any

from ops.cli import terminal
from ops.cli.session import Session

_TONES = {"ok": "good", "absent": "quiet", "unsure": "waiting", "broken": "bad"}


def doctor(*, session: Session = Session()) -> int:
    """Show which agents are installed and signed in, and how to fix the rest. Exits with 1 if no work can run."""
    if os.environ.get("HARMONIC_URL") or session.directory.running():
        findings = session.client.ask("{ doctor { subject status detail fix installed signedIn } }")
        view = f"As the service at {session.client.url} sees it. A change of PATH or variables needs a restart."
    else:
        findings = _from_this_shell()
        view = "Harmonic is not running, so this is what this shell sees, of the built-in Harnesses."
    rows = [(f["subject"], terminal.paint(f["status"], _TONES[f["status"]]), f["detail"], f["fix"]) for f in findings]
    session.show(findings, terminal.lines([terminal.table(None, rows), terminal.paint(view, "quiet")]))
    return int(any(finding["status"] == "broken" for finding in findings))


def _from_this_shell() -> list[dict[str, Any]]:
    from domain.setup.harness import BUILT_IN
    from processes.doctor import examine

    findings = examine(BUILT_IN, None)
    return [{key.replace("_in", "In"): value for key, value in vars(found).items()} for found in findings]
