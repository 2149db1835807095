"""Every setting. Each is declared once, in the `settings` module of the feature that it belongs to."""

from typing import Any

from domain.conversations import settings as conversations
from domain.errors import unknown
from domain.exports import settings as exports
from domain.forges import settings as forges
from domain.notifications import settings as notifications
from domain.prompts import settings as prompts
from domain.setup import settings
from domain.setup.setting import Setting
from domain.teams import settings as teams
from domain.trackers import settings as trackers

SETTINGS: dict[str, Setting[Any]] = {
    setting.key: setting
    for module in (settings, prompts, teams, conversations, trackers, forges, exports, notifications)
    for declared in vars(module).values()
    for setting in (declared.values() if isinstance(declared, dict) else [declared])
    if isinstance(setting, Setting)
}


def setting_named(key: str) -> Setting[Any]:
    if key not in SETTINGS:
        raise unknown("setting", key, SETTINGS, "`harmonic config list` shows them all.")
    return SETTINGS[key]
