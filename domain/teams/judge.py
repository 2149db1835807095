"""The judge: every reason why a team cannot be deployed, and otherwise the picture of how it would run."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from zoneinfo import ZoneInfo, available_timezones

from croniter import CroniterError, croniter

from domain.log import Value
from domain.setup.state import Setup
from domain.teams.definition import Agent, Definition, Schedule
from domain.teams.reading import Fault, nearest
from domain.teams.roster import Roster
from domain.teams.team import Remembered
from domain.text import listing

Faults = Iterator[Fault]


class Picture(Value, frozen=True):
    """`waves` lists who can start together. `landings` gives each field's writers, and `models` who would serve."""

    waves: tuple[tuple[str, ...], ...]
    landings: dict[str, tuple[str, ...]]
    models: dict[str, str]


def picture(team: Definition, roster: Roster) -> Picture:
    sorter, waves = TopologicalSorter({name: agent.after for name, agent in team.agents.items()}), []
    sorter.prepare()
    while ready := set(sorter.get_ready()):
        waves.append(tuple(name for name in team.agents if name in ready))
        sorter.done(*ready)
    served = {name: roster.serving(agent) for name, agent in team.agents.items() if agent.instructions is not None}
    landings = {field: tuple(team.writers(field)) for field in team.fields}
    return Picture(tuple(waves), landings, {name: model for name, model in served.items() if model})


def judge(team: Definition, roster: Roster, memory: Mapping[str, Remembered], setup: Setup, now: datetime) -> Faults:
    if not team.agents:
        yield Fault("agents", "A team needs an agent.", "Add an [agents.NAME] table.")
    for name, agent in team.agents.items():
        yield from _agent(team, f"agents.{name}", agent)
        yield from _model(f"agents.{name}", agent, roster)
    try:
        earlier = _earlier(team)
    except CycleError as error:
        loop = " → ".join(reversed(error.args[1]))
        yield Fault(f"agents.{error.args[1][0]}.after", f"The ordering is a cycle: {loop}.", "Remove one of its links.")
        earlier = None
    for field in team.fields:
        yield from _field(team, field, earlier)
    yield from _memory(team, memory)
    yield from _entries(team, now)
    if team.environment and any(re.match(r"https?://[^/]*@|\w+://[^/@]*:[^/]*@", r) for r in team.environment.repos):
        fix = "Leave it out, and give it to git through a credential helper or an SSH key."
        yield Fault("environment.repos", "A URL holds a login, and the team file goes into the log.", fix)
    if team.tasks and team.tasks.workspace not in setup.workspaces:
        fix = nearest(team.tasks.workspace, list(setup.workspaces), "Add it with `harmonic workspace add`.")
        yield Fault("tasks.workspace", f"There is no Workspace {team.tasks.workspace!r}.", fix)
    if team.tasks:
        yield from _undeclared(team, "tasks.prompt", [field := team.tasks.prompt])
        if field in team.fields and not team.writers(field):
            yield Fault("tasks.prompt", f"Nobody writes {field!r}.", "Have an agent write it.")


def next_firing(schedule: Schedule, after: datetime) -> datetime:
    due: datetime = croniter(schedule.cron, after.astimezone(ZoneInfo(schedule.timezone))).get_next(datetime)
    return due.astimezone(after.tzinfo)


def _agent(team: Definition, place: str, agent: Agent) -> Faults:
    if len(agent.kinds) != 1:
        has = f"It has both {' and '.join(agent.kinds)}." if agent.kinds else "It has nothing to do."
        yield Fault(place, has, "Give it one of instructions, work, ask and template.")
    elif agent.work is None and not agent.text.strip():
        yield Fault(f"{place}.{agent.kinds[0]}", "It is empty.", "Say what the agent is to do.")
    for key in ("model", "effort") if agent.instructions is None else ():
        if getattr(agent, key):
            yield Fault(f"{place}.{key}", "Only an agent with instructions has one.", "Remove it.")
    for key in ("residence", "grants") if agent.work is None else ():
        if getattr(agent, key):
            yield Fault(f"{place}.{key}", "Only an agent with work runs in a box.", "Remove it.")
    if not agent.writes and agent.work is None and agent.ask is None:
        yield Fault(f"{place}.writes", "What it says would go nowhere.", "Name a field for it to write.")
    elif not agent.writes and agent.landing != "exclusive":
        yield Fault(f"{place}.landing", "It writes nothing that could land.", "Name a field in writes, or remove it.")
    if len(set(agent.writes)) < len(agent.writes):
        yield Fault(f"{place}.writes", "It names a field twice.", "Name each once.")
    elif len(agent.writes) > 1 and (agent.ask or agent.template):
        yield Fault(f"{place}.writes", "It has one thing to write.", "Name one field.")
    yield from _undeclared(team, f"{place}.writes", agent.writes)
    yield from _undeclared(team, f"{place}.reads", agent.reads)
    for other in (other for other in agent.after if other not in team.agents):
        yield Fault(f"{place}.after", f"There is no agent {other!r}.", nearest(other, list(team.agents), "Remove it."))
    known = [*(f"input.{name}" for name in team.input), *(f"state.{name}" for name in team.fields)]
    for reference in (reference for reference in agent.references if reference not in known):
        fix = nearest(reference, known, "Declare it under [input] or [state], or write $${ for a plain ${.")
        yield Fault(f"{place}.{agent.kinds[0]}", f"${{{reference}}} names nothing.", fix)


def _undeclared(team: Definition, place: str, fields: tuple[str, ...] | list[str]) -> Faults:
    for field in (field for field in fields if field not in team.fields):
        yield Fault(
            place, f"Nobody declared the field {field!r}.", nearest(field, list(team.fields), "Add it to [state].")
        )


def _model(place: str, agent: Agent, roster: Roster) -> Faults:
    if agent.instructions is None:
        return
    if (served := roster.serving(agent)) is None:
        asked = listing(agent.preferences or [roster.default or ""])
        lanes = f"Name PROVIDER/MODEL, with one of {', '.join(roster.providers)}" if roster.providers else "Set a key"
        problem = f"No provider serves {asked}." if asked else "It names no model, and there is no default."
        yield Fault(f"{place}.model", problem, f"{lanes}, or set teams.providers or teams.defaultModel.")
    elif agent.effort and not roster.carries_effort(served):
        yield Fault(f"{place}.effort", f"{served} cannot carry an effort.", "Remove it, or choose a reasoning model.")


def _earlier(team: Definition) -> dict[str, set[str]]:
    """For each agent, all those that it runs after."""
    links = {name: [other for other in agent.after if other in team.agents] for name, agent in team.agents.items()}
    earlier: dict[str, set[str]] = {}
    for name in TopologicalSorter(links).static_order():
        earlier[name] = set(links[name]).union(*(earlier[other] for other in links[name]))
    return earlier


def _field(team: Definition, field: str, earlier: dict[str, set[str]] | None) -> Faults:
    writers = team.writers(field)
    landings = {team.agents[name].landing for name in writers}
    place = f"agents.{writers[-1]}.landing" if writers else ""
    if len(landings) > 1:
        yield Fault(place, f"The writers of {field!r} land in different ways.", f"Give {listing(writers)} the same.")
    elif landings == {"extend"} and team.fields[field] != "list":
        yield Fault(place, f"{field!r} is no list, so it cannot be extended.", f'Declare {field} = "list".')
    if earlier is None:
        return

    def together(one: str, other: str) -> bool:
        return one != other and one not in earlier[other] and other not in earlier[one]

    if (
        landings == {"exclusive"}
        and team.memory.get(field) != "extend"
        and any(together(a, b) for a in writers for b in writers)
    ):
        fix = 'Give each its own field, order them with after, or set landing = "extend" or "vote".'
        yield Fault(f"agents.{writers[-1]}.writes", f"{listing(writers)} would write {field!r} at once.", fix)
    for name, agent in team.agents.items():
        if field not in agent.fields_read or field in team.memory:
            continue
        others = [writer for writer in writers if writer != name]
        late = (
            [w for w in others if w not in earlier[name]]
            if landings == {"vote"}
            else [w for w in others if together(w, name)]
        )
        if late or not earlier[name].intersection(others):
            problem = (
                f"It reads {field!r} before {listing(late or others)} wrote it."
                if others
                else f"Nobody writes {field!r}."
            )
            fix = f"Add {listing(late or others)} to its after." if others else "Have another agent write it first."
            yield Fault(f"agents.{name}.reads", problem, fix)


def _memory(team: Definition, held: Mapping[str, Remembered]) -> Faults:
    for field, fold in team.memory.items():
        if fold == "extend" and team.fields[field] != "list":
            yield Fault(f"memory.{field}", "A memory that extends is a list.", f'Declare {field} = "list".')
        elif (old := held.get(field)) and (old.fold, old.type) != (fold, team.fields[field]):
            problem = f"{team.name!r} already remembers it as {old.type} that folds by {old.fold}."
            yield Fault(f"memory.{field}", problem, "Keep that shape, or rename the field or the team.")


def _entries(team: Definition, now: datetime) -> Faults:
    """The ways that a run can start."""
    for name, declared in team.input.items():
        if declared.required and declared.default is not None:
            yield Fault(f"input.{name}", "It is required, and has a default.", "Keep one of the two.")
    seeds = {f"hooks.{name}": hook.input for name, hook in team.hooks.items()}
    for place, seed in (seeds | ({"schedule": team.schedule.input} if team.schedule else {})).items():
        for name in (name for name in seed if name not in team.input):
            yield Fault(
                f"{place}.input", f"There is no input {name!r}.", nearest(name, list(team.input), "Declare it.")
            )
    if (schedule := team.schedule) is None:
        return
    if missing := [name for name, declared in team.input.items() if declared.needed and name not in schedule.input]:
        yield Fault("schedule.input", f"A scheduled run would lack {listing(missing)}.", "Give it here, or a default.")
    if schedule.timezone not in (zones := available_timezones() | {"UTC"}):
        fix = nearest(schedule.timezone, sorted(zones), "Use a name such as Europe/Berlin.")
        yield Fault("schedule.timezone", f"There is no time zone {schedule.timezone!r}.", fix)
        return
    try:
        next_firing(schedule, now)
    except (CroniterError, ValueError):
        yield Fault("schedule.cron", "It names no time to come.", 'Use five fields, such as "0 7 * * 1-5".')
