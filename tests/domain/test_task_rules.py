"""The rules alone, with every outcome that a job could report and every action that an operator could take."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from domain.errors import HarmonicError, RefusedError
from domain.setup.state import Setup, Workspace
from domain.tasks import attempts, commands, merging, scheduling, starting, steering
from domain.tasks import events as e
from domain.tasks.commands import Draft
from domain.tasks.fold import evolve
from domain.tasks.narration import narrate
from domain.tasks.state import Candidate, CheckResult, Extension, Failure, PullRequest, State
from domain.tasks.steps import Deliver, Furnish, Inspect, Prepare, Reconcile, Turn, Verify

CHECKS = [{"kind": "command", "name": name, "command": ["true"]} for name in ("lint", "tests")]


class Story:
    def __init__(self, **settings):
        agent = {"harnesses": {"one": {"command": ["agent"]}}, "checks": CHECKS}
        self.setup = Setup("id", {"w": Workspace("w", "/w", "main", settings)}, agent)
        self.now, self.task, self.trees = datetime(2030, 1, 1, tzinfo=UTC), None, 0
        self.passed = set()
        self.record(commands.create(1, self.setup, "w", Draft(prompt="Do it", pins={}), draft=False))

    def record(self, events):
        for event in events:
            self.task = evolve(self.task, event, self.now)
            narrate(event, self.task)
        return self.task

    def start(self):
        return self.record(starting.start(self.task, None, self.setup, lambda harness: True, self.now))

    def report(self, *facts):
        order = self.task.order
        self.record(facts)
        return self.record(attempts.advance(self.task, order, facts[-1]))

    def candidate(self, edited):
        self.trees += edited
        return e.CandidateTaken(Candidate("base", f"head{self.trees}", f"tree{self.trees}", changed=True))

    def succeed(self, edited=False):
        """Perform the step that is due, as a job would."""
        task = self.task
        leased = [] if task.worktree else [e.WorktreeLeased("/tree")]
        match task.order.step:
            case Prepare():
                return self.report(
                    *leased, e.CaughtUp("current", "base") if task.site else e.BranchCreated("b", "base")
                )
            case Reconcile():
                return self.report(*leased, e.CaughtUp("merge", "base"), self.candidate(edited))
            case Turn():
                delivered = [e.MessageDelivered(message.number, False) for message in task.undelivered]
                return self.report(*delivered, e.TurnEnded("end_turn", ""), self.candidate(True))
            case Inspect():
                return self.report(self.candidate(edited))
            case Furnish():
                return self.report(e.Furnished(CheckResult("setup", True, "passed", "", 0)))
            case Verify(index):
                self.passed.add((CHECKS[index]["name"], task.attempt.taken.tree))
                return self.report(e.CheckEnded(CheckResult(CHECKS[index]["name"], True, "passed", "", 0)))
            case Deliver():
                return self.report(e.WorktreeReleased(), e.AttemptPassed(task.attempt.taken.head))


def test_a_fault_is_tried_twenty_times_and_spends_no_attempt():
    story = Story()
    story.start()
    states = [story.report(e.StepInterrupted("A lock.")).state for _ in range(21)]
    assert (states, story.task.spent) == ([State.WORKING] * 20 + [State.ESCALATED], 0)


def test_a_pause_stops_the_clock_and_does_not_reset_it():
    story = Story()
    story.start()
    story.succeed()
    story.now += timedelta(minutes=10)
    story.record(steering.pause(story.task))
    assert story.succeed().state is State.PAUSED
    story.now += timedelta(hours=5)
    story.record(steering.resume(story.task))
    story.start()
    story.now += timedelta(minutes=1)
    assert story.succeed().attempt.worked_seconds == 11 * 60


@pytest.mark.parametrize(("minutes", "session"), [(4, "s"), (6, None)])
def test_a_session_is_warm_for_five_minutes(minutes, session):
    story = Story()
    story.start()
    story.succeed()
    story.record([e.SessionOpened("s")])
    story.succeed()
    story.report(e.CheckEnded(CheckResult("lint", False, "failed", "", 0)))
    story.now += timedelta(minutes=minutes)
    assert story.start().attempt.plan.session == session


def test_a_task_that_is_being_published_cannot_be_cancelled():
    story = Story()
    story.start()
    while story.task.order:
        story.succeed()
    story.record(merging.begin_publish(story.task, "head1", "merge"))
    with pytest.raises(RefusedError, match="too late"):
        commands.cancel(story.task)


def test_a_pull_request_is_not_reverted_by_its_last_commit():
    story = Story()
    story.start()
    story.record(
        [e.PullRequestOpened(PullRequest(1, "url", "head")), e.PullRequestMerged("last", "main"), e.TaskDone()]
    )
    with pytest.raises(RefusedError, match="on the forge"):
        steering.revert(story.task, 2, None)


def test_an_epic_that_escalated_before_its_first_attempt_has_nothing_to_accept():
    story = Story()
    story.record([e.EpicFormed("1", map=False), e.EpicBranchCut("epic/1", "base"), e.TaskEscalated("No agent.")])
    with pytest.raises(RefusedError, match="before there was work"):
        steering.accept(story.task)


ACTIONS = [
    commands.cancel,
    lambda task: commands.retry(task, None),
    lambda task: steering.steer(task, "Also this"),
    lambda task: steering.reject(task, "No"),
    lambda task: steering.extend(task, Extension(minutes=1)),
    steering.pause,
    steering.resume,
    steering.accept,
]
FROM_THE_QUEUE = [
    lambda task: merging.hand_back(task, ("a",)),
    lambda task: merging.reject(task, Failure("It failed once merged.", check="tests")),
    lambda task: merging.escalate(task, "The signer failed."),
]


class AnyOrderOfEvents(RuleBasedStateMachine):
    @initialize(review=st.booleans(), setup=st.sampled_from([None, "make"]), most=st.integers(1, 2))
    def create(self, review, setup, most):
        self.story = Story(**{"review.required": review, "worktree.setup": setup, "attempts.max": most})

    @rule(steps=st.integers(1, 8), edited=st.booleans())
    def work(self, steps, edited):
        self.story.start()
        for _ in range(steps):
            if self.story.task.order:
                self.story.succeed(edited)

    @precondition(lambda self: self.story.task.order)
    @rule(data=st.data())
    def go_wrong(self, data):
        step = self.story.task.order.step
        troubles = [e.StepInterrupted("A lock."), e.TaskEscalated("Broken."), e.AttemptFailed(Failure("It died."))]
        if isinstance(step, Verify):
            troubles.append(e.CheckEnded(CheckResult(CHECKS[step.index]["name"], False, "failed", "", 0)))
        if isinstance(step, Turn):
            troubles += [e.ConflictsFound(("a",), fresh=False), e.QuotaMet("one", self.story.now)]
            troubles.append(e.GuardrailTripped("time", "Too long.", Turn("resume")))
        self.story.report(data.draw(st.sampled_from(troubles)))

    @rule(action=st.sampled_from(ACTIONS + FROM_THE_QUEUE))
    def act(self, action):
        with contextlib.suppress(HarmonicError):
            self.story.record(action(self.story.task))

    @invariant()
    def a_step_is_due_exactly_while_it_works(self):
        assert (self.story.task.order is not None) == (self.story.task.state is State.WORKING)

    @invariant()
    def a_task_that_is_not_moving_says_why(self):
        task = self.story.task
        if not task.finished and task.state is not State.WORKING:
            assert scheduling.waiting_on(task, self.story.setup, scheduling.Load({}, {}), {})

    @invariant()
    def only_a_tree_that_passed_or_was_waived_is_offered_for_merging(self):
        task = self.story.task
        if task.state in (State.MERGING, State.REVIEW):
            for check in CHECKS:
                name = check["name"]
                assert name in task.attempt.waived or (name, task.attempt.taken.tree) in self.story.passed


TestAnyOrderOfEvents = AnyOrderOfEvents.TestCase
TestAnyOrderOfEvents.settings = settings(max_examples=300, stateful_step_count=30)
