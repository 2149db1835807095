"""The one write path: commands are decided one after another, and committed together."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from adapters.store.jobs import Job, JobOrder, JobQueue
from adapters.store.log import EventLog
from domain.errors import NotFoundError
from domain.log import Aggregate, Entry, Event, Events, Key, Origin, S
from domain.setup.state import INSTANCE, SETUP, Setup

P = ParamSpec("P")
R = TypeVar("R")
E = TypeVar("E", bound=Event)

_CACHED = 2000
_BATCH = 200


@dataclass
class _Stream(Generic[S]):
    state: S | None
    version: int = 0
    position: int | None = None
    correlation: str | None = None


@dataclass
class _Staged:
    """Changes that are decided and not yet committed."""

    streams: dict[str, _Stream[Any]] = field(default_factory=dict)
    events: list[tuple[Entry, Any]] = field(default_factory=list)
    jobs: list[JobOrder] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    numbers: dict[str, int] = field(default_factory=dict)

    def absorb(self, other: "_Staged") -> None:
        self.streams |= other.streams
        self.events += other.events
        self.jobs += other.jobs
        self.positions |= other.positions
        self.numbers |= other.numbers


class Work:
    """One unit of work: all of it is committed, or none. It sees every unit before it, and holds up those
    after it, so it must not wait for anything but its own loads."""

    def __init__(self, journal: "Journal", batch: _Staged, origin: Origin) -> None:
        self._journal, self._batch = journal, batch
        self.origin = origin
        self.now = datetime.now(UTC)
        self.staged = _Staged()

    async def setup(self) -> Setup:
        return await self.load(SETUP, INSTANCE)

    async def find(self, aggregate: Aggregate[S], key: Key) -> S | None:
        return (await self._stream(aggregate, key)).state

    async def load(self, aggregate: Aggregate[S], key: Key) -> S:
        return _found(aggregate, key, await self.find(aggregate, key))

    async def decide(
        self, aggregate: Aggregate[S], key: Key, rule: Callable[Concatenate[S, P], Events], *a: P.args, **k: P.kwargs
    ) -> S:
        return await self.record(aggregate, key, rule(await self.load(aggregate, key), *a, **k))

    async def record(self, aggregate: Aggregate[S], key: Key, events: Events) -> S:
        """The first event's cause is the origin's, or else the stream's latest event. Each leads to the next."""
        name, stream, origin = aggregate.stream(key), await self._stream(aggregate, key), self.origin
        cause = origin.cause or (None if origin.correlation else stream.position)
        correlation = origin.correlation or stream.correlation or await self._correlation_of(cause)
        for event in events:
            position = self._journal.log.next_position + len(self._batch.events) + len(self.staged.events)
            entry = Entry(position, name, stream.version + 1, event, self.now, origin.actor, cause, correlation)
            self.staged.events.append((entry, self._journal.log.encode(entry)))
            state, cause = aggregate.evolve(stream.state, event, self.now), position
            stream = self.staged.streams[name] = _Stream(state, entry.version, position, correlation)
            self.staged.jobs += self._journal.jobs_for(key, event)
        return _found(aggregate, key, stream.state)

    def because(self, cause: int | None) -> None:
        """What is recorded from here on follows from the event at this position, or with None from its stream's."""
        self.origin = Origin(self.origin.actor, cause, self.origin.correlation)

    async def _correlation_of(self, cause: int | None) -> str:
        found = await self._journal.log.at([cause]) if cause else []
        return found[0].correlation if found else token_hex(8)

    async def number(self, aggregate: Aggregate[Any]) -> int:
        """The key for a new stream of a kind that is numbered from 1."""
        kind, committed = aggregate.kind, self._journal.numbers
        if kind not in committed:
            taken = self._journal.taken.get(kind, lambda: 0)
            committed[kind] = max(await self._journal.log.last_number(kind), await asyncio.to_thread(taken))
        number = self.staged.numbers[kind] = (committed | self._batch.numbers | self.staged.numbers)[kind] + 1
        self.staged.streams[aggregate.stream(number)] = _Stream(aggregate.initial)
        return number

    def order(self, job: Job, *, not_before: datetime | None = None, **arguments: Any) -> None:
        self.staged.jobs.append(JobOrder(job, arguments, not_before))

    async def _stream(self, aggregate: Aggregate[S], key: Key) -> _Stream[S]:
        name = aggregate.stream(key)
        if stream := self.staged.streams.get(name) or self._batch.streams.get(name):
            return stream
        return self._journal.remember(name, await self._journal.committed(aggregate, key))


Unit = Callable[[Work], Awaitable[R]]
_Request = tuple[Origin, Unit[Any], asyncio.Future[Any]]


class Journal:
    def __init__(self, log: EventLog, jobs: JobQueue) -> None:
        self.log, self._jobs = log, jobs
        self.numbers: dict[str, int] = {}
        self.taken: dict[str, Callable[[], int]] = {}
        """By kind, the highest number in use outside the log, which a truncated log would give out again."""
        self._cache: OrderedDict[str, _Stream[Any]] = OrderedDict()
        self._intents: dict[type[Event], list[tuple[Job, Callable[[Any, Any], dict[str, Any]]]]] = defaultdict(list)
        self._watchers: dict[str, set[asyncio.Event]] = defaultdict(set)
        self._requests: asyncio.Queue[_Request] = asyncio.Queue()

    def on(self, intent: type[E], job: Job, arguments: Callable[[Any, E], dict[str, Any]]) -> None:
        """Whenever `intent` is recorded, `job` is enqueued in the same transaction."""
        self._intents[intent].append((job, arguments))

    def register(self, job: Job) -> None:
        async def run(**arguments: Any) -> float | None:
            # A worker can see the commit that ordered the job a moment before we do. Queueing behind it waits that out.
            await self.run(Origin("harmonic"), Work.setup)
            return await job.run(**arguments)

        self._jobs.register(replace(job, run=run))

    def jobs_for(self, key: Key, event: Event) -> list[JobOrder]:
        return [JobOrder(job, arguments(key, event)) for job, arguments in self._intents.get(type(event), ())]

    async def run(self, origin: Origin, unit: Unit[R]) -> R:
        """Returns once what the unit recorded is on disk."""
        answer: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._requests.put_nowait((origin, unit, answer))
        return await answer

    async def record(self, origin: Origin, aggregate: Aggregate[S], key: Key, events: Events) -> S:
        return await self.run(origin, lambda work: work.record(aggregate, key, events))

    async def setup(self) -> Setup:
        return await self.load(SETUP, INSTANCE)

    async def load(self, aggregate: Aggregate[S], key: Key) -> S:
        return _found(aggregate, key, (await self.committed(aggregate, key)).state)

    async def until(self, aggregate: Aggregate[S], key: Key, reached: Callable[[S], object]) -> S:
        name, changed = aggregate.stream(key), asyncio.Event()
        self._watchers[name].add(changed)
        try:
            while not reached(state := await self.load(aggregate, key)):
                await changed.wait()
                changed.clear()
            return state
        finally:
            self._watchers[name].discard(changed)
            if not self._watchers[name]:
                del self._watchers[name]

    async def committed(self, aggregate: Aggregate[S], key: Key) -> _Stream[S]:
        if stream := self._cache.get(aggregate.stream(key)):
            return stream
        stream = _Stream(aggregate.initial)
        for entry in await self.log.stream(aggregate.stream(key)):
            state = aggregate.evolve(stream.state, entry.event, entry.at)
            stream = _Stream(state, entry.version, entry.position, entry.correlation)
        return stream

    def remember(self, name: str, stream: _Stream[S]) -> _Stream[S]:
        """For the writer alone: what a reader loaded may be out of date by the time it has it."""
        self._cache[name] = stream
        self._cache.move_to_end(name)
        if len(self._cache) > _CACHED:
            self._cache.popitem(last=False)
        return stream

    async def write(self) -> None:
        """Serve requests for as long as the service runs. Those that arrive during a commit share the next."""
        await self._decide(_Staged(), Origin("harmonic"), Work.setup)  # Every request reads it.
        while True:
            requests = [await self._requests.get()]
            requests += [self._requests.get_nowait() for _ in range(min(self._requests.qsize(), _BATCH))]
            batch = _Staged()
            outcomes = [await self._decide(batch, origin, unit) for origin, unit, _ in requests]
            try:
                await self._commit(batch)
            except Exception as error:  # noqa: BLE001 - each caller gets it
                self._cache.clear()
                self.numbers.clear()
                outcomes = [error] * len(requests)
            for (_, _, answer), outcome in zip(requests, outcomes, strict=True):
                if not answer.cancelled():
                    (answer.set_exception if isinstance(outcome, Exception) else answer.set_result)(outcome)

    async def _decide(self, batch: _Staged, origin: Origin, unit: Unit[R]) -> R | Exception:
        work = Work(self, batch, origin)
        try:
            result = await unit(work)
        except Exception as error:  # noqa: BLE001 - its caller gets it
            return error
        batch.absorb(work.staged)
        return result

    async def _commit(self, batch: _Staged) -> None:
        if not (batch.events or batch.positions or batch.jobs):
            return
        riders = [self._jobs.rider(batch.jobs)] if batch.jobs else []
        await self.log.append(batch.events, batch.positions, riders)
        self.numbers |= batch.numbers
        for name, stream in batch.streams.items():
            self.remember(name, stream)
            for watcher in self._watchers.get(name, ()):
                watcher.set()


def _found(aggregate: Aggregate[S], key: Key, state: S | None) -> S:
    if state is None:
        raise NotFoundError(f"There is no {aggregate.noun} {key}. Check the number.")
    return state
