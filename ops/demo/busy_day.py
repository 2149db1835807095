"""What `harmonic demo --keep` adds, so that the board has a Task in nearly every state."""

import json
import time
from typing import Any, NamedTuple

from ops.demo.stage import Stage
from ops.demo.story import a_test, usage

_CRITIC = "Look for rounding mistakes and missing tests."
_SETTLING_SECONDS = 120


class _Job(NamedTuple):
    """The agent writes `function(cents)`, which returns `formula`, and a test that expects `of_1000` for 1000."""

    title: str
    function: str
    formula: str
    of_1000: object


_DONE = (
    _Job("Format prices as dollars and cents", "formatted", 'f"${cents // 100}.{cents % 100:02}"', "$10.00"),
    _Job("Add sales tax to the total", "with_tax", "cents + cents * 8 // 100", 1080),
    _Job("Ship for free over fifty dollars", "shipping", "0 if cents >= 5000 else 499", 499),
    _Job("Give a loyalty point for each dollar", "points", "cents // 100", 10),
    _Job("Refuse a negative price", "is_valid", "cents >= 0", True),
    _Job("Round cash payments to five cents", "cash", "(cents + 2) // 5 * 5", 1000),
)
_REVIEWED = (
    _Job("Keep a restocking fee from refunds", "refund", "cents - min(cents * 15 // 100, 2500)", 850),
    _Job("Charge for gift wrapping", "wrapped", "cents + 350", 1350),
)
_FAILING = _Job("Split a bill three ways without losing a cent", "split", "[cents // 3] * 3", [334, 333, 333])
_CONTESTED = _Job("Suggest a tip at checkout", "tip", "cents * 18 // 100", 180)
_LONG = (
    _Job("Convert prices to euros", "in_euros", "cents * 92 // 100", 920),
    _Job("Take gift cards as payment", "after_gift_card", "max(cents - 2500, 0)", 0),
    _Job("Price wholesale orders by tier", "wholesale", "cents * 7 // 10", 700),
    _Job("Offer payment in four instalments", "instalment", "-(-cents // 4)", 250),
)
_BLOCKED = (
    _Job("Show euro prices on the receipt", "euro_line", 'f"EUR {cents * 92 // 100}"', "EUR 920"),
    _Job("Show what is left on a gift card", "card_balance", "max(2500 - cents, 0)", 1500),
    _Job("Sell gift cards in euros", "euro_card", "cents * 92 // 100 + 100", 1020),
)
_WAITING = (
    _Job("Add a deposit for returnable bottles", "with_deposit", "cents + 25", 1025),
    _Job("Take ten percent off for students", "student", "cents * 9 // 10", 900),
)
_DRAFTS = (
    _Job("Add a surcharge for same-day delivery", "same_day", "cents + 900", 1900),
    _Job("Let customers round up for charity", "donation", "-cents % 100", 0),
    _Job("Discount yearly subscriptions", "yearly", "cents * 10", 10000),
    _Job("Warn about unusually large orders", "is_unusual", "cents > 500_000", False),
)


def rules() -> list[dict[str, Any]]:
    verdict = {"verdict": "pass", "summary": "It keeps to whole cents, and a test covers it.", "findings": []}
    jobs = (*_DONE, *_REVIEWED, _FAILING, _CONTESTED, *_LONG, *_BLOCKED, *_WAITING, *_DRAFTS)
    return [{"when": [_CRITIC], "say": json.dumps(verdict), "usage": usage(9000)}, *map(_rule, jobs)]


def _rule(job: _Job) -> dict[str, Any]:
    name = job.function
    source = f'"""{job.title}."""\n\n\ndef {name}(cents: int):\n    return {job.formula}\n'
    return {
        "when": [job.title],
        "show": _working_on(name, files=150 if job in _LONG else 2),
        "pace": 0 if job in (*_DONE, *_REVIEWED, _FAILING, _CONTESTED) else 1.5,
        "say": f"I added `{name}()`:\n\n- it works in **whole cents**, like the cart\n- `test_{name}.py` covers it",
        "write": {f"{name}.py": source, f"test_{name}.py": a_test(name, name, f"{name}(1000), {job.of_1000!r}")},
        "commit": job.title,
        "usage": usage(1700 * len(job.title + job.formula)),
    }


def _working_on(name: str, files: int) -> list[tuple[str, dict[str, Any]]]:
    def words(kind: str, text: str) -> tuple[str, dict[str, Any]]:
        return f"agent_{kind}_chunk", {"content": {"type": "text", "text": text}}

    def plan(*statuses: str) -> tuple[str, dict[str, Any]]:
        steps = ("See how prices are handled", f"Write {name}()", "Cover it with a test")
        return "plan", {"entries": [{"content": c, "status": s} for c, s in zip(steps, statuses, strict=True)]}

    shown = [
        words("thought", "Prices are whole cents here, so floats are out."),
        plan("in_progress", "pending", "pending"),
    ]
    for number in range(1, files + 1):
        call = {"toolCallId": f"read-{number}", "title": f"Read orders/{1000 + number}.json", "kind": "read"}
        found = [{"type": "content", "content": {"type": "text", "text": f'{{"cents": {number * 375}}}'}}]
        shown += [("tool_call", call | {"status": "in_progress"})]
        shown += [("tool_call_update", call | {"status": "completed", "content": found})]
        if number % 4 == 0:
            shown += [words("message", f"All {number} sample orders so far would work with `{name}()`.")]
    return [*shown, plan("completed", "completed", "completed")]


def set_prices(stage: Stage) -> None:
    stage.set("defaults.model", "large")
    stage.set("prices", {"large": {"input": 5, "output": 25}, "small": {"input": 1, "output": 5}})


def fill(stage: Stage, shop: str) -> None:
    def add(job: _Job, **more: object) -> int:
        return stage.add_task(shop, job.title, model="small" if len(job.title) % 3 == 0 else "large", **more)

    critic = {"name": "reviewer", "harness": "scripted", "model": "small", "prompt": _CRITIC}
    stage.client.ask(
        "mutation($c: CriticInput!, $w: String) { addCritic(critic: $c, workspace: $w) { key } }", c=critic, w=shop
    )
    for job in _DONE:
        add(job)
    for job in _REVIEWED:
        add(job, settings={"review.required": True})
    add(_FAILING, settings={"attempts.max": 1})
    add(_CONTESTED, bestOf=[{"harness": "scripted", "model": model} for model in ("large", "small")])
    deadline = time.monotonic() + _SETTLING_SECONDS
    moving = "{ tasks(states: [READY, WORKING, MERGING], first: 1) { nodes { id } } }"
    while stage.client.ask(moving)["nodes"] and time.monotonic() < deadline:
        time.sleep(0.1)
    euros, gift_cards, *_ = (add(job, priority="HIGH" if job is _LONG[0] else "NORMAL") for job in _LONG)
    receipt, balance = add(_BLOCKED[0], blockers=[euros]), add(_BLOCKED[1], blockers=[gift_cards])
    add(_BLOCKED[2], blockers=[receipt, balance])
    for job in _WAITING:
        add(job, priority="LOW")
    for job in _DRAFTS:
        add(job, draft=True)
