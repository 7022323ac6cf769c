"""Starting Django on a workspace, so that there is no step for the user to run."""

from typing import TYPE_CHECKING

import django
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connections
from django.db.migrations.executor import MigrationExecutor

from newsdata.errors import NewskgError
from newskg.web.settings import EARLIER, LOOPBACK, settings_for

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
    # This refuses a missing workspace before the lock makes a folder, and a wrong or forgotten
    # NEWSKG_DATABASE_URL before accounts are written to the wrong place.
    workspace.layout.catalogue  # noqa: B018
    with workspace.layout.lock("set-up"):
        settings.configure(**settings_for(workspace, host))
        django.setup()
        try:
            for name in settings.DATABASES:
                _migrate(name)
            if EARLIER in settings.DATABASES:
                from newskg.web.accounts.moving import copy_once

                copy_once(EARLIER)
        except OperationalError as error:
            raise NewskgError(f"The accounts' database cannot be opened: {error}") from None


def _migrate(database: str) -> None:
    executor = MigrationExecutor(connections[database])
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", database=database, verbosity=0, skip_checks=True)
