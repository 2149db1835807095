"""What the API is handed."""

from dataclasses import dataclass

from domain.archive import Archive
from domain.log import Log
from processes.agent_keys import AgentKeys
from processes.audit import Audit
from processes.conversations.commands import Conversations
from processes.credentials import Credentials
from processes.doctor import Doctor
from processes.exports.commands import Exports
from processes.forges.commands import Forges
from processes.journal import Journal
from processes.managers import Supervisor
from processes.notifications.commands import Notifications
from processes.setup import SetupCommands
from processes.tasks.commands import TaskCommands
from processes.tasks.diffs import Diffs
from processes.teams.commands import Teams
from processes.trackers.mirror import Mirror
from projections.views import Views


@dataclass(frozen=True)
class Backend:
    log: Log
    journal: Journal
    views: Views
    archive: Archive
    supervisor: Supervisor
    agent_keys: AgentKeys
    setup: SetupCommands
    tasks: TaskCommands
    diffs: Diffs
    audit: Audit
    credentials: Credentials
    doctor: Doctor
    exports: Exports
    forges: Forges
    teams: Teams
    conversations: Conversations
    mirror: Mirror
    notifications: Notifications
