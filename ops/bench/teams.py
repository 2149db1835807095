"""Team runs of instant agents, beside LangGraph with its Postgres saver.

Harmonic's time is a whole GraphQL request, until the run is on disk. LangGraph's is one `invoke`, in this process.
"""

import operator
import statistics
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Annotated, Any, TypedDict

from psycopg.conninfo import make_conninfo

from ops.bench.measure import Figure
from ops.demo.stage import Stage

SHAPES = {"100 side by side": (100, False), "50 in a row": (50, True)}
_RUN = "mutation($name: String!) { runTeam(name: $name, wait: true) { status state } }"


class _State(TypedDict):
    notes: Annotated[list[str], operator.add]


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    stage = Stage(scratch / "data", ["true"])
    try:
        for shape, (agents, in_a_row) in SHAPES.items():
            ours = _median_ms(_harmonic(stage, agents, in_a_row), agents, runs)
            theirs = _langgraph(stage, agents, in_a_row, runs)
            yield Figure(f"LangGraph {version('langgraph')}, {shape}", f"{theirs:.1f} ms")
            yield Figure(f"Team run, {shape}", f"{ours:.1f} ms", "half of LangGraph's", ours <= theirs / 2)
    finally:
        stage.stop()


def _median_ms(run: Callable[[], list[str]], agents: int, runs: int) -> float:
    times = []
    for _ in range(2 + 5 * runs):
        began = time.perf_counter()
        notes = run()
        times.append(time.perf_counter() - began)
        assert len(notes) == agents
    return 1000 * statistics.median(times[2:])


def _harmonic(stage: Stage, agents: int, in_a_row: bool) -> Callable[[], list[str]]:
    source = f'name = "of-{agents}"\n[state]\nnotes = "list"\n'
    for number in range(agents):
        after = f'after = ["a{number - 1}"]\n' if in_a_row and number else ""
        source += f'[agents.a{number}]\ntemplate = "note"\nwrites = ["notes"]\nlanding = "extend"\n{after}'
    stage.client.ask("mutation($source: String!) { deployTeam(source: $source) { ok } }", source=source)
    return lambda: stage.client.ask(_RUN, name=f"of-{agents}")["state"]["notes"]


def _langgraph(stage: Stage, agents: int, in_a_row: bool, runs: int) -> float:
    graphs: Any = import_module("langgraph.graph")
    builder, threads, home = graphs.StateGraph(_State), count(), stage.data_dir.path
    for number in range(agents):
        builder.add_node(f"a{number}", lambda state: {"notes": ["note"]})
        builder.add_edge(f"a{number - 1}" if in_a_row and number else graphs.START, f"a{number}")
    sockets = (stage.data_dir.postgres / "postmaster.pid").read_text().split("\n")[4]
    password = (home / "postgres.password").read_text().strip()
    same_postgres = make_conninfo(host=sockets, user="harmonic", password=password, dbname="postgres")
    with import_module("langgraph.checkpoint.postgres").PostgresSaver.from_conn_string(same_postgres) as saver:
        saver.setup()
        graph = builder.compile(checkpointer=saver)

        def run() -> list[str]:
            config = {"configurable": {"thread_id": f"{agents}-{next(threads)}"}, "recursion_limit": 1000}
            return list(graph.invoke({"notes": []}, config, durability="sync")["notes"])

        return _median_ms(run, agents, runs)
