"""What a team asks for that this host cannot give."""

from adapters.residences.environments import is_remote, setup_residence
from adapters.residences.host import Host
from domain.errors import RefusedError
from domain.setup.scope import Scope
from domain.teams.definition import Definition, Environment
from domain.teams.reading import Fault

_GRANT_FIX = "Name a path under the setting teams.roots."


async def judge(host: Host, team: Definition, scope: Scope) -> list[Fault]:
    faults, problems = [], {}
    needs: dict[str, tuple[str, bool]] = {
        f"agents.{n}.residence": (a.residence or "local", bool(a.grants and a.grants.net))
        for n, a in team.agents.items()
        if a.work
    }
    if team.environment and team.environment.setup:
        needs["environment.setup"] = setup_residence(team), True
    for place, (kind, net) in needs.items():
        if (kind, net) not in problems:
            problems[kind, net] = await host.residence(kind, team, scope).problem(net=net)
        if problem := problems[kind, net]:
            faults.append(Fault(place, f"This host cannot provide the residence {kind}.", problem))
    named = [
        (f"agents.{n}.grants", path, path in a.grants.files)
        for n, a in team.agents.items()
        if a.grants
        for path in (*a.grants.read, *a.grants.files)
    ]
    named += [
        ("environment.repos", repo, True) for repo in (team.environment or Environment()).repos if not is_remote(repo)
    ]
    for place, path, folder in named:
        try:
            if not host.granted(path, scope).is_dir() and folder:
                raise RefusedError(f"{path} is no folder.")
        except RefusedError as error:
            faults.append(Fault(place, str(error), _GRANT_FIX))
    return faults
