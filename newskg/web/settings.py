"""Django's settings, made from a workspace and the environment, and Django's set-up.

There is no `manage.py`: `set_up` configures Django and runs its migrations. This module is imported
before Django is set up, so it cannot import models at the top.
"""

import hashlib
import json
import os
import socket
from importlib.util import find_spec
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import django
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import OperationalError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from font_source_serif_pro import font_directory

from kg_build.web_assets import ASSETS, vis_network
from newsdata.errors import NewskgError
from newsdata.sql.database import SERVER_OPTIONS, server_url
from newskg.web import limits, storage

if TYPE_CHECKING:
    from newskg.workspace import Workspace

LOOPBACK = "127.0.0.1"
# With PostgreSQL, the alias of the SQLite file that held the accounts before the move.
SQLITE_ALIAS = "earlier"
VALIDATORS = "django.contrib.auth.password_validation"


def set_up(workspace: "Workspace", host: str = LOOPBACK) -> None:
    """Configure Django and bring its tables up to date. Models can be imported after this."""
    if settings.configured:
        if settings.WORKSPACE.path.resolve() == workspace.path.resolve():
            return
        raise NewskgError(
            f"This process already serves {settings.WORKSPACE.path}, and can serve only one "
            "workspace. Start another process."
        )
    # Opening the catalogue refuses a missing workspace before the lock makes a folder. It also
    # refuses a wrong or forgotten NEWSKG_DATABASE_URL before accounts go to the wrong database.
    workspace.storage.catalogue  # noqa: B018
    with workspace.storage.lock("set-up"):
        settings.configure(**settings_for(workspace, host))
        django.setup()
        try:
            for name in settings.DATABASES:
                _migrate(name)
            if SQLITE_ALIAS in settings.DATABASES:
                _copy_accounts_to_postgresql()
        except OperationalError as error:
            raise NewskgError(f"The accounts' database cannot be opened: {error}") from None


def settings_for(workspace: "Workspace", host: str) -> dict[str, Any]:
    serving = workspace.settings.serving
    secret = storage.secret(workspace.storage)
    secure = (serving.public_url or "").startswith("https:")
    return {
        "WORKSPACE": workspace,
        "SERVING": serving,
        "DEBUG": False,
        "SECRET_KEY": secret,
        "ALLOWED_HOSTS": allowed_hosts(host, serving.public_url),
        "ROOT_URLCONF": "newskg.web.urls",
        "INSTALLED_APPS": [
            "newskg.web.accounts",
            "newskg.web.site",
            "newskg.web.explorer",
            "newskg.web.desk",
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "django.contrib.humanize",
            "django.contrib.messages",
            "django.contrib.sessions",
            "django.contrib.staticfiles",
            "django_htmx",
            "bootstrap",
            "ninja",
        ],
        "MIDDLEWARE": [
            "newskg.web.monitoring.TimingMiddleware",
            "newskg.web.cors.CorsMiddleware",
            "newskg.web.middleware.RequestGuardMiddleware",
            "django.middleware.security.SecurityMiddleware",
            "whitenoise.middleware.WhiteNoiseMiddleware",
            "newskg.web.resubmission.DuplicateSubmitMiddleware",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "django_htmx.middleware.HtmxMiddleware",
            "newskg.web.resubmission.ExpiredFormMiddleware",
        ],
        "TEMPLATES": [
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "django.contrib.messages.context_processors.messages",
                    ]
                },
            }
        ],
        "DATABASES": _databases(workspace),
        "CACHES": {"default": _cache(secret)},
        "DEFAULT_AUTO_FIELD": "django.db.models.BigAutoField",
        "TIME_ZONE": serving.timezone,
        "USE_I18N": False,
        # Django's default logging would hide errors unless DEBUG is on.
        "LOGGING_CONFIG": None,
        "STATIC_URL": "/static/",
        "STATICFILES_DIRS": [
            ("vis", vis_network().parent),
            ("drawing", ASSETS / "shared"),
            ("fonts", font_directory),
        ],
        # Static files are served straight from their packages, with no `collectstatic`.
        "WHITENOISE_USE_FINDERS": True,
        "WHITENOISE_ALLOW_ALL_ORIGINS": False,
        "DATA_UPLOAD_MAX_MEMORY_SIZE": limits.BODY_BYTES,
        "DATA_UPLOAD_MAX_NUMBER_FIELDS": limits.FIELDS,
        "FILE_UPLOAD_MAX_MEMORY_SIZE": limits.BODY_BYTES,
        "AUTH_USER_MODEL": "accounts.Account",
        "AUTHENTICATION_BACKENDS": ["newskg.web.accounts.throttling.ThrottledBackend"],
        "PASSWORD_HASHERS": ["django.contrib.auth.hashers.ScryptPasswordHasher"],
        "AUTH_PASSWORD_VALIDATORS": [
            {"NAME": f"{VALIDATORS}.UserAttributeSimilarityValidator"},
            {"NAME": f"{VALIDATORS}.MinimumLengthValidator"},
            {"NAME": f"{VALIDATORS}.CommonPasswordValidator"},
            {"NAME": f"{VALIDATORS}.NumericPasswordValidator"},
        ],
        "PASSWORD_RESET_TIMEOUT": 24 * 3600,
        "LOGIN_URL": "accounts:login",
        "LOGIN_REDIRECT_URL": "site:home",
        "LOGOUT_REDIRECT_URL": "site:home",
        "SESSION_COOKIE_NAME": "newskg_session",
        "SESSION_COOKIE_SECURE": secure,
        "CSRF_FAILURE_VIEW": "newskg.web.resubmission.csrf_failure",
        "CSRF_COOKIE_SECURE": secure,
        "CSRF_TRUSTED_ORIGINS": [serving.public_url] if serving.public_url else [],
        "SECURE_HSTS_SECONDS": 180 * 24 * 3600 if secure else 0,
    }


def allowed_hosts(host: str, public_url: str | None) -> list[str]:
    """The host names that requests may use. Refusing all others prevents DNS rebinding."""
    names = ["localhost", LOOPBACK, "::1", host]
    if public_url:
        names.append(urlsplit(public_url).hostname or "")
    if _is_every_address(host):
        import psutil

        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        names += [
            address.address.partition("%")[0]
            for addresses in psutil.net_if_addrs().values()
            for address in addresses
            if address.family in (socket.AF_INET, socket.AF_INET6)
        ]
    return [f"[{name}]" if ":" in name else name for name in dict.fromkeys(names)]


def _migrate(database: str) -> None:
    executor = MigrationExecutor(connections[database])
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", database=database, verbosity=0, skip_checks=True)


@transaction.atomic
def _copy_accounts_to_postgresql() -> None:
    """Copy Django's tables from the SQLite file, unless PostgreSQL's already have rows.

    The audit entry at the end is such a row, so the copy is made only once.
    """
    from django.contrib.sessions.models import Session

    from newskg.web.accounts.audit import audit
    from newskg.web.accounts.models import Account, ApiKey, AuditEntry, Draft

    tables = (Account, ApiKey, AuditEntry, Draft, Session)
    if any(table.objects.exists() for table in tables):
        return
    for table in tables:
        table.objects.bulk_create(table.objects.using(SQLITE_ALIAS), batch_size=1_000)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
    audit(None, "move accounts", "to PostgreSQL")


def _is_every_address(host: str) -> bool:
    try:
        return ip_address(host).is_unspecified
    except ValueError:
        return False


def _databases(workspace: "Workspace") -> dict[str, Any]:
    file = storage.accounts_file(workspace.storage)
    sqlite = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "timeout": 30,
            "transaction_mode": "IMMEDIATE",
            "init_command": storage.OVERWRITE_DELETED,
        },
    }
    if not (url := server_url()):
        file.touch(mode=0o600)
        return {"default": sqlite}
    from newskg.web.postgresql import SchemaCursor

    postgresql = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": url.database or url.username,
        "USER": url.username or "",
        "PASSWORD": url.password or "",
        "HOST": url.host or "",
        "PORT": url.port or "",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        # Such cursors outlive their transaction, which a connection pooler does not allow.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {**SERVER_OPTIONS, **url.query, "cursor_factory": SchemaCursor},
    }
    return {"default": postgresql} | ({SQLITE_ALIAS: sqlite} if file.exists() else {})


def _cache(secret: str) -> dict[str, Any]:
    if url := os.environ.get("NEWSKG_CACHE_URL"):
        _check_redis(url)
        return {
            "BACKEND": "newskg.web.cache.RedisOrMemory",
            "LOCATION": [url],
            # The prefix keeps apart two workspaces that share a Redis. Two servers of one workspace
            # have the same secret, so they share their keys.
            "KEY_PREFIX": "newskg-" + hashlib.sha256(secret.encode()).hexdigest()[:8],
            "OPTIONS": {
                # With Django's pickles, anyone who can write to Redis could run code here. An
                # integer's JSON is its digits, so Redis can still increment it.
                "serializer": json,
                "socket_timeout": 2,
                "socket_connect_timeout": 2,
            },
        }
    return {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }


def _check_redis(url: str) -> None:
    if not find_spec("redis"):
        raise NewskgError("NEWSKG_CACHE_URL needs Redis's client: `pip install 'newskg[redis]'`.")
    from redis.connection import parse_url

    try:
        parse_url(url)
    except ValueError:
        # Redis's own message may quote a piece of the password.
        raise NewskgError(
            "NEWSKG_CACHE_URL must be like redis://:password@host:6379/0, with any of @ : / ? # "
            "in the password percent-encoded."
        ) from None
