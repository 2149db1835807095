"""A deployed team as a Critic. It is given `diff` and, if it declares that input, `task`; it writes `verdict`."""

import time

import msgspec

from adapters.git.repository import Repository
from domain.archive import OUTPUT
from domain.errors import InvalidError, NotFoundError
from domain.log import Event
from domain.setup.checks import Critic
from domain.tasks import events as e
from domain.tasks import verdicts
from domain.tasks.state import CheckResult
from domain.tasks.steps import Order
from domain.teams import critique, team
from domain.teams.run import RUN
from domain.teams.team import TEAM
from processes.journal import Work
from processes.tasks.desk import ORIGIN, Desk
from processes.teams.commands import start_run


async def review(desk: Desk, repository: Repository, order: Order, critic: Critic) -> Event:
    (task, _), name, began = await desk.now(), str(critic.team), time.monotonic()
    diff = await repository.diff(task.attempt.taken.based_on, task.attempt.taken.tree)

    async def start(work: Work) -> int:
        declared = team.deployed(await work.load(TEAM, name), name).definition.input
        given = {"diff": diff} | ({"task": task.prompt} if "task" in declared else {})
        return await start_run(work, name, given, f"critic:{task.id}")

    try:
        run = await desk.journal.until(RUN, await desk.journal.run(ORIGIN, start), lambda run: run.outcome)
    except (NotFoundError, InvalidError) as error:
        verdict, record = verdicts.unreadable(str(error)), str(error)
    else:
        spends = [receipt.spend for receipt in run.receipts.values() if receipt.spend]
        await desk.record(
            *(e.TokensUsed(order.attempt, msgspec.structs.replace(one, critic=critic.name)) for one in spends)
        )
        verdict, record = critique.verdict_of(run), msgspec.json.format(msgspec.json.encode(run.receipts)).decode()
    output, seconds = desk.folder.write(order.file(OUTPUT), record), round(time.monotonic() - began, 3)
    passed, unreadable = verdict.outcome == "pass", not verdict.readable
    return e.CheckEnded(
        CheckResult(critic.name, passed, verdict.summary, output, seconds, verdict.outcome, error=unreadable)
    )
