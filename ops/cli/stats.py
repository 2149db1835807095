"""harmonic stats"""

from datetime import date
from typing import Any, Literal

from ops.cli import terminal
from ops.cli.session import InWorkspace, Session

_QUERY = """query($w: String, $since: Date, $until: Date, $days: Int!) {
    stats(workspace: $w, since: $since, until: $until, days: $days) {
        since until total { ...F } byDay { day ...F } byHarness { harness ...F } byModel { model ...F } } }
fragment F on Figures {
    cost { dollars complete gaps tokens { input output cacheRead cacheWrite total } }
    merges reverts tasks attempts attemptsPerTask firstTimePassRate costPerMerge }"""
_COLUMNS = ("COST", "TOKENS", "MERGES", "REVERTS", "TASKS", "ATTEMPTS/TASK", "FIRST TIME", "COST/MERGE")


def stats(
    *,
    by: Literal["day", "harness", "model"] = "day",
    days: int = 30,
    since: date | None = None,
    until: date | None = None,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Show cost, merges and pass rates. Without --workspace, those of all Workspaces.

    Parameters
    ----------
    by
        What each row is for.
    days
        How many days, if there is no --since.
    since
        The first day (UTC), as YYYY-MM-DD.
    until
        The last day. Else today.
    """
    found = session.client.ask(_QUERY, w=workspace, days=days, since=since and str(since), until=until and str(until))
    span, total = f"{found['since']} to {found['until']}", found["total"]
    rows = [_row(one[by] or "(not named)", one) for one in found[f"by{by.title()}"] if _active(one)]
    shown = [terminal.paint(span, "quiet"), terminal.table((by.upper(), *_COLUMNS), [*rows, _row("total", total)])]
    if gaps := total["cost"]["gaps"]:
        shown.append(terminal.paint(f"The cost is incomplete: {'; '.join(gaps)}.", "waiting"))
    session.show(found, terminal.lines(shown) if rows else f"No agent worked from {span}.")


def _active(figures: Any) -> bool:
    cost = figures["cost"]
    return any((figures["tasks"], figures["merges"], figures["reverts"], cost["tokens"]["total"], cost["gaps"]))


def _row(label: str, figures: Any) -> tuple[object, ...]:
    cost = figures["cost"]
    dollars = "${:,.2f}" + ("" if cost["complete"] else "+")
    return (
        label,
        _written(dollars, cost["dollars"], "unknown"),
        _written("{:,.0f}", cost["tokens"]["total"]),
        *(figures[count] for count in ("merges", "reverts", "tasks")),
        _written("{:.1f}", figures["attemptsPerTask"]),
        _written("{:.0%}", figures["firstTimePassRate"]),
        _written(dollars, figures["costPerMerge"]),
    )


def _written(form: str, number: float | None, missing: str = "-") -> str:
    return missing if number is None else form.format(number)
