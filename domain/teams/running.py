"""The rules of a run: what it starts with, how writes land, and how it ends."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from domain.audit.seal import Signer, seal
from domain.errors import InvalidError, RefusedError, unknown
from domain.log import Event, Events
from domain.teams import run as r
from domain.teams.chain import link
from domain.teams.run import Receipt, Run, Status, Tally
from domain.teams.team import Team, deployed
from domain.teams.texts import MAX_DEPTH, MAX_VALUE, as_text, ballot, deeper
from domain.text import listing, one_line


def start(run_id: int, team: Team, name: str, given: Mapping[str, Any], provenance: str) -> Events:
    deployment = deployed(team, name)
    declared = deployment.definition.input
    for key in (key for key in given if key not in declared):
        raise unknown("input", key[:80], declared, f"{name} takes: {', '.join(declared) or 'none'}.")
    if missing := [key for key, one in declared.items() if one.needed and given.get(key) is None]:
        how = "as a field of the payload" if provenance.startswith("hook:") else f"with -i {missing[0]}=VALUE"
        raise InvalidError(f"{name} needs the input {listing(missing)}. Give it {how}.")
    if deep := [key for key, value in given.items() if deeper(value, MAX_DEPTH)]:
        raise InvalidError(f"The input {deep[0]} is nested more than {MAX_DEPTH} deep. Flatten it, or send it as text.")
    values = {key: as_text(one.default if given.get(key) is None else given[key]) for key, one in declared.items()}
    if long := [key for key, value in values.items() if len(value) > MAX_VALUE]:
        raise InvalidError(f"An input can have {MAX_VALUE:,} characters, and {long[0]} has more.")
    memory = {field: held.value for field, held in team.memory.items() if field in deployment.definition.memory}
    return [
        r.RunStarted(
            run_id, deployment.definition, deployment.number, deployment.environment, provenance, values, memory
        )
    ]


def obstacle(run: Run, name: str) -> str | None:
    """Why an agent whose turn has come is skipped. A voter that failed only abstains."""
    team = run.definition
    if run.rejected_at not in (None, name):
        return f"{run.rejected_at} was rejected."
    for other in team.agents[name].after:
        receipt = run.receipts[other]
        if receipt.status != "ok" and not (receipt.status == "failed" and team.agents[other].landing == "vote"):
            return f"{other} {'was ' * (receipt.status != 'failed')}{receipt.status}."
        if undecided := [f for f in team.agents[other].writes if f in run.tallies and not run.tallies[f].decided]:
            return f"The vote on {undecided[0]} had no majority."
    return None


def settle(run: Run, receipt: Receipt, observed: Mapping[str, Any]) -> Events:
    """`observed` is the state that the agent started from. An extension that finds its field moved lands on top."""
    agent = run.definition.agents[receipt.agent]
    if agent.landing == "extend" and (
        moved := tuple(f for f in receipt.writes if len(run.state[f]) != len(observed[f]))
    ):
        receipt = msgspec.structs.replace(receipt, retried=moved)
    chain = link(run.chain, receipt)
    events: list[Event] = [r.AgentSettled(receipt, chain)]
    for field in agent.writes if agent.landing == "vote" else ():
        settled = [
            receipt if name == receipt.agent else run.receipts.get(name) for name in run.definition.writers(field)
        ]
        if all(settled):
            chain = link(chain, tally := _count(field, [one for one in settled if one]))
            events.append(r.VoteCounted(tally, chain))
    return events


def _count(field: str, receipts: Sequence[Receipt]) -> Tally:
    """More than half of the ballots cast must agree."""
    ballots: dict[str, list[Receipt]] = defaultdict(list)
    for receipt in receipts:
        ballots[ballot(receipt.writes.get(field))].append(receipt)
    abstentions = tuple(receipt.agent for receipt in ballots.pop("", ()))
    winners = next((voters for voters in ballots.values() if 2 * len(voters) > len(receipts) - len(abstentions)), [])
    dissent = tuple(
        receipt.agent for voters in ballots.values() if winners and voters is not winners for receipt in voters
    )
    named = {answer.replace("\0", ""): tuple(receipt.agent for receipt in voters) for answer, voters in ballots.items()}
    return Tally(field, named, abstentions, dissent, bool(winners), winners[0].writes[field] if winners else None)


def answer(run: Run, agent: str | None, approved: bool, note: str) -> Events:
    """With one gate waiting, it need not be named."""
    waiting = run.open_asks
    if not waiting:
        raise RefusedError(f"Run {run.id} is {run.status}, and waits for nobody.")
    if (agent is None and len(waiting) > 1) or (agent is not None and agent not in waiting):
        raise InvalidError(f"Run {run.id} waits at {listing(waiting)}. Name one of those gates.")
    if len(note) > MAX_VALUE:
        raise InvalidError(f"A note can have {MAX_VALUE:,} characters.")
    return [r.GateAnswered(agent or waiting[0], approved, note)]


def verdict(run: Run) -> tuple[Status, str | None]:
    """Once every agent has settled."""
    receipts = run.receipts.values()
    if gate := next((receipt for receipt in receipts if receipt.status == "rejected"), None):
        return "rejected", f"It was rejected at {gate.agent}."
    for receipt in receipts:
        if receipt.status == "failed" and run.definition.agents[receipt.agent].landing != "vote":
            return "failed", one_line(f"{receipt.agent} failed: {receipt.error}")
    if undecided := [tally.field for tally in run.tallies.values() if not tally.decided]:
        return "failed", f"The vote on {undecided[0]} had no majority."
    return "completed", None


def task_prompts(run: Run, field: str) -> list[str]:
    """Of a memory field only what this run added counts, as earlier runs have written the rest."""
    value = run.banked.get(field) if field in run.definition.memory else run.state[field]
    return [text for item in (value if isinstance(value, list) else [value]) if (text := as_text(item).strip())]


def end(run: Run, outcome: Status, reason: str | None, signer: Signer, tasks: Sequence[int] = ()) -> Events:
    if run.outcome:
        raise RefusedError(f"Run {run.id} has ended already: it is {run.outcome}.")
    return [r.RunEnded(outcome, reason, seal(signer, r.RUN_SEAL, [run.id, run.chain]).decode(), tuple(tasks))]


def skipped(name: str, why: str, now: datetime) -> Receipt:
    return Receipt(agent=name, status="skipped", started_at=now, ended_at=now, error=why)
