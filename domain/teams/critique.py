"""Reading a team's run as a Critic's verdict."""

from domain.tasks.verdicts import Verdict, unreadable
from domain.teams.run import Run
from domain.teams.texts import as_text, ballot
from domain.text import one_line


def verdict_of(run: Run) -> Verdict:
    if run.outcome != "completed":
        return unreadable(f"team run {run.id} is {run.outcome}. {run.reason}")
    tally = run.tallies.get("verdict")
    votes = (
        ", ".join(f"{len(voters)} {one_line(answer, 20)}" for answer, voters in tally.ballots.items()) if tally else ""
    )
    summary = one_line(f"{as_text(run.state.get('summary'))} (team run {run.id}{': ' * bool(votes)}{votes})", 2000)
    match ballot(run.state.get("verdict")):
        case "pass" | "fail" | "inconclusive" as outcome:
            return Verdict(outcome, summary)
    return unreadable(f"team run {run.id} wrote neither pass nor fail to `verdict`")
