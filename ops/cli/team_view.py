"""Showing a team's plan and its runs to a person."""

import json
import textwrap
from datetime import datetime
from typing import Any

from domain.text import one_line
from ops.cli import terminal
from ops.cli.task_view import COST, money

PLAN = "ok name faults { place line problem fix } waves landings models runLine"
RUN = f"""id team description status reason provenance input state startedAt endedAt seal tasks {COST}
    asks {{ agent text }}
    votes {{ row field tally decided dissent abstentions hash }} contention {{ field landing writers applied retried }}
    receipts {{
        agent status error startedAt endedAt retried modelRequested modelServed laneWait confinement grants admitted
        refused hash {COST}
    }}"""
_TONES = {"ok": "good", "completed": "good", "failed": "bad", "rejected": "bad", "waiting": "waiting"}


def picture(plan: Any) -> terminal.Styled:
    waves = [("Start" if number == 0 else "Then", ", ".join(wave)) for number, wave in enumerate(plan["waves"])]
    landings = [(field, f"{how['landing']}: {', '.join(how['writers'])}") for field, how in plan["landings"].items()]
    parts = [terminal.table(None, rows) for rows in (waves, landings, list(plan["models"].items())) if rows]
    return terminal.Styled("\n\n".join([terminal.paint(f"{plan['name']} plans clean.", "good"), *parts]))


def run(found: Any) -> terminal.Styled:
    rows = [
        (
            receipt["agent"],
            terminal.paint(receipt["status"], _TONES.get(receipt["status"], "plain")),
            receipt["modelServed"] or receipt["confinement"],
            f"{_seconds(receipt):.2f} s",
            money(receipt["cost"]),
            receipt["error"] or (f"waited {receipt['laneWait']:.2f} s for a seat" if receipt["laneWait"] else ""),
        )
        for receipt in found["receipts"]
    ]
    said = [terminal.table(("AGENT", "STATUS", "SERVED BY", "TIME", "COST", ""), rows), ""] if rows else []
    notes = [line for receipt in found["receipts"] for line in _particulars(receipt)]
    notes += [_vote(vote) for vote in found["votes"]]
    notes += [
        f"{one['field']}: {one['applied']} applied, {one['retried']} retried."
        for one in found["contention"]
        if one["landing"] == "extend"
    ]
    notes += [f"Wrote Task {task}." for task in found["tasks"]]
    for ask in found["asks"]:
        notes += [ask["text"], "", f"Answer with `harmonic team approve {found['id']} --note TEXT`, or reject."]
    ending = f"Run {found['id']} of {found['team']} is {found['status']}. {found['reason'] or ''}".rstrip()
    asked = "\n".join([found["description"], *(f"{k}: {one_line(v, 100)}" for k, v in found["input"].items())]).strip()
    shown = [] if found["asks"] else [fields(found["state"]), ""]
    return terminal.lines(
        [
            *([asked, ""] if asked else []),
            *said,
            *shown,
            *notes,
            terminal.paint(ending, _TONES.get(found["status"], "plain")),
        ]
    )


def _particulars(receipt: Any) -> list[str]:
    """What its row has no room for."""
    agent, asked, grants = receipt["agent"], receipt["modelRequested"], receipt["grants"] or {}
    said = [f"{agent} asked for {', '.join(asked)}."] if asked and asked != [receipt["modelServed"]] else []
    reach = ["the network"] * grants.get("net", False) + grants.get("files", [])
    reach += [f"{path} (read-only)" for path in grants.get("read", ())]
    said += [f"{agent} could reach {', '.join(reach)}."] if reach else []
    said += [f"{agent} landed {path}." for path in receipt["admitted"]]
    return said + [f"{agent} was refused {one['path']}:\n{one['diff']}" for one in receipt["refused"]]


def _vote(vote: Any) -> str:
    parts = [
        f"{len(voters)} for {one_line(answer, 60)!r} ({', '.join(voters)})" for answer, voters in vote["tally"].items()
    ]
    parts += [f"{kind}: {', '.join(vote[kind])}" for kind in ("dissent", "abstentions") if vote[kind]]
    return f"{vote['row']}: {'; '.join(parts)}."


def fields(values: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, list):
            return "\n".join(f"- {text(item)}" for item in value)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return "\n".join(
        f"{name}:\n{textwrap.indent(text(value), '  ')}"
        for name, value in values.items()
        if value not in (None, "", [])
    )


def _seconds(receipt: Any) -> float:
    return (datetime.fromisoformat(receipt["endedAt"]) - datetime.fromisoformat(receipt["startedAt"])).total_seconds()
