"""Settings for a Workspace's issue tracker."""

from typing import Annotated

from msgspec import Meta

from domain.setup.setting import Level, Setting

WORKSPACE_ONLY = (Level.WORKSPACE,)

ENABLED = Setting[bool]("tracker.enabled", bool, False, WORKSPACE_ONLY, "Mirror the tracker's issues onto the board.")
POLL_SECONDS = Setting[int](
    "tracker.pollSeconds", Annotated[int, Meta(ge=5, le=86_400)], 60, WORKSPACE_ONLY, "How often the tracker is polled."
)
