"""Asking a Critic. It works in a worktree of its own that is thrown away, so it cannot alter the candidate."""

import asyncio
import time
from collections.abc import Mapping

from adapters.git.repository import Repository
from domain.archive import TRANSCRIPT
from domain.errors import NeedsOperatorError, NotFoundError, WorkFailedError
from domain.log import Event
from domain.prompts import compose
from domain.setup.checks import Critic
from domain.setup.settings import CACHES, Pair
from domain.tasks import events as e
from domain.tasks import verdicts
from domain.tasks.state import CheckResult
from domain.tasks.steps import Judge, Order
from processes import furnishing
from processes.tasks.desk import Desk
from processes.tasks.live_agent import LiveAgent

_NO_ANSWER = (WorkFailedError, NeedsOperatorError, NotFoundError)


async def review(desk: Desk, repository: Repository, order: Order, critic: Critic, env: Mapping[str, str]) -> Event:
    task, scope = await desk.now()
    began, candidate = time.monotonic(), task.attempt.taken
    head = candidate.head
    if candidate.tree != await repository.tree_of(head):
        head = await repository.git("commit-tree", candidate.tree, "-p", head, "-m", task.title, "--no-gpg-sign")
    prompt = compose.for_critic(task, scope, critic, candidate.based_on, head)
    try:
        answer = await _ask(desk, repository, order, critic, head, prompt, env)
        verdict = verdicts.read_verdict(answer, await repository.diff(candidate.based_on, head))
    except _NO_ANSWER as error:
        verdict = verdicts.unreadable(str(error))
    result = CheckResult(
        critic.name,
        verdict.outcome == "pass",
        verdict.summary,
        order.file(TRANSCRIPT),
        round(time.monotonic() - began, 3),
        verdict.outcome,
        verdict.findings,
        error=not verdict.readable,
    )
    return e.CheckEnded(result)


async def judge(desk: Desk, repository: Repository, order: Order, step: Judge, env: Mapping[str, str]) -> Event:
    task, scope = await desk.now()
    route = task.attempt.plan.judge
    assert route
    critic, prompt = Critic("judge", route.harness, route.model), compose.for_judge(task, scope, step)
    try:
        answer = await _ask(desk, repository, order, critic, step.entrants[0].based_on, prompt, env)
    except _NO_ANSWER as error:
        return e.JudgeUndecided(str(error))
    choice = verdicts.read_choice(answer, tuple(entrant.task_id for entrant in step.entrants))
    return e.WinnerChosen(*choice) if choice else e.JudgeUndecided("its answer names no entrant")


async def _ask(
    desk: Desk, repository: Repository, order: Order, critic: Critic, commit: str, prompt: str, env: Mapping[str, str]
) -> str:
    """Its final answer."""
    _, scope = await desk.now()
    pool = desk.surroundings.pools.of(desk.workspace)
    async with pool.borrow(repository, commit, scope[CACHES], purpose="review") as worktree:
        await furnishing.stock(worktree, scope, pristine=True)
        live = LiveAgent(desk, Pair(critic.harness, critic.model), order, critic.name)
        await live.launch(worktree.path, env)
        try:
            async with asyncio.timeout(critic.timeout_seconds):
                await live.open_session()
                live.begin(order, prompt)
                reply = await live.agent.prompt(prompt)
        except TimeoutError:
            raise WorkFailedError(f"It ran past its limit of {critic.timeout_seconds:g} s.") from None
        finally:
            await live.close()
    if reply.stop_reason != "end_turn":
        raise WorkFailedError(f"It stopped early ({reply.stop_reason}).")
    return await desk.redacted(reply.last_words)
