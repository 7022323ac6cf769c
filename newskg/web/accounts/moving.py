"""When the catalogue moves to PostgreSQL, accounts, keys and drafts go with it."""

from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connection, transaction

from newskg.web.accounts.audit import audit
from newskg.web.accounts.models import Account, ApiKey, AuditEntry, Draft

TABLES = (Account, ApiKey, AuditEntry, Draft, Session)


@transaction.atomic
def copy_once(source: str) -> None:
    """Into the default database, unless that is in use. The entry in the audit log makes it so."""
    if any(table.objects.exists() for table in TABLES):
        return
    for table in TABLES:
        table.objects.bulk_create(table.objects.using(source), batch_size=1_000)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), TABLES):
            cursor.execute(statement)
    audit(None, "move accounts", "to PostgreSQL")
