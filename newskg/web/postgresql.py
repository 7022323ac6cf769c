"""Django's tables in newskg's own PostgreSQL schema, also behind a pooler such as PgBouncer.

The database may hold another Django project, with tables of the same names. Django has no setting
for a schema, and a pooler refuses or shares a `search_path` that is set for the whole connection.
"""

from typing import Any, Self

from django.db.backends.postgresql.base import Cursor
from psycopg.pq import TransactionStatus

from newsdata.sql.database import USE_SERVER_SCHEMA


class SchemaCursor(Cursor):
    """Sets the schema at the start of each transaction."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        if self.connection.info.transaction_status != TransactionStatus.IDLE:
            return super().execute(query, params, **options)
        # Statements that are sent together run as one transaction, even in autocommit mode.
        super().execute(f"{USE_SERVER_SCHEMA}; {query}", params, **options)
        self.nextset()
        return self
