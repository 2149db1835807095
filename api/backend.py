"""What the API is handed."""

from dataclasses import dataclass

from domain.archive import Archive
from domain.log import Log
from processes.journal import Journal
from processes.managers import Supervisor
from processes.setup import SetupCommands
from processes.tasks.commands import TaskCommands
from processes.tasks.diffs import Diffs
from projections.views import Views


@dataclass(frozen=True)
class Backend:
    log: Log
    journal: Journal
    views: Views
    archive: Archive
    supervisor: Supervisor
    setup: SetupCommands
    tasks: TaskCommands
    diffs: Diffs
