"""Starting Django on a workspace, so that there is no step for the user to run."""

from typing import TYPE_CHECKING

import django
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from newsdata.errors import NewskgError
from newskg.web.settings import LOOPBACK, settings_for

if TYPE_CHECKING:
    from newskg.workspace import Workspace


def set_up(workspace: "Workspace", host: str = LOOPBACK) -> None:
    """Configure Django and bring its tables up to date. Models can be imported after this."""
    if settings.configured:
        if settings.WORKSPACE.path.resolve() == workspace.path.resolve():
            return
        raise NewskgError(
            f"This process already serves {settings.WORKSPACE.path}, and can serve only one "
            "workspace. Start another process."
        )
    # Read first: where there is no workspace, the lock must not make a folder.
    workspace.settings  # noqa: B018
    with workspace.layout.lock("set-up"):
        settings.configure(**settings_for(workspace, host))
        django.setup()
        try:
            _migrate()
        except OperationalError as error:
            raise NewskgError(f"The accounts' database cannot be opened: {error}") from None


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
