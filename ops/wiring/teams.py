"""Wiring for teams."""

from adapters.residences.bodies import Boxes
from adapters.signing import InstanceKey
from adapters.teams.models import Models
from ops.wiring.parts import Parts
from processes.teams.commands import Teams
from processes.teams.lanes import Lanes
from processes.teams.performers import Performers
from processes.teams.run_job import RunJob


async def wire(parts: Parts) -> Teams:
    key, lanes = InstanceKey.open(parts.data_dir.path), Lanes(parts.surroundings.vault.secrets)
    bodies = Boxes(parts.data_dir.path / "teams", parts.surroundings.mark("teams"))
    models = Models()
    parts.stack.push_async_callback(models.close)
    teams = Teams(parts.journal, parts.views, lanes, bodies, key)
    parts.journal.register(RunJob(parts.journal, Performers(lanes, models, bodies), key).job)
    parts.journal.register(teams.schedule_job)
    return teams
