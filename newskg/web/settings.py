"""MERGED: write one docstring.

Django's settings, made from a workspace and the environment.

Starting Django on a workspace, so that there is no step for the user to run.
"""

import hashlib
import os
import socket
from importlib.util import find_spec
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import django
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connections
from django.db.migrations.executor import MigrationExecutor
from font_source_serif_pro import font_directory

from kg_build.web_assets import ASSETS, vis_network
from newsdata.errors import NewskgError
from newsdata.sql.database import SERVER_OPTIONS, server_url
from newskg.web import limits, storage

if TYPE_CHECKING:
    from newskg.workspace import Workspace


LOOPBACK = "127.0.0.1"
# The SQLite file that held the accounts before PostgreSQL did.
EARLIER = "earlier"
VALIDATORS = "django.contrib.auth.password_validation"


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
            "newskg.web.middleware.Guard",
            "django.middleware.security.SecurityMiddleware",
            "whitenoise.middleware.WhiteNoiseMiddleware",
            "newskg.web.resubmission.AnswerRepeats",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "django_htmx.middleware.HtmxMiddleware",
            "newskg.web.expired_forms.ReturnExpiredForms",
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
        # Django's own set-up would hide faults unless DEBUG is on.
        "LOGGING_CONFIG": None,
        "STATIC_URL": "/static/",
        "STATICFILES_DIRS": [
            ("vis", vis_network().parent),
            ("drawing", ASSETS / "shared"),
            ("fonts", font_directory),
        ],
        # Assets are served from the packages that hold them, so there is nothing to collect.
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
        "LOGIN_URL": "site:login",
        "LOGIN_REDIRECT_URL": "site:home",
        "LOGOUT_REDIRECT_URL": "site:home",
        "SESSION_COOKIE_NAME": "newskg_session",
        "SESSION_COOKIE_SECURE": secure,
        "CSRF_FAILURE_VIEW": "newskg.web.expired_forms.csrf_failure",
        "CSRF_COOKIE_SECURE": secure,
        "CSRF_TRUSTED_ORIGINS": [serving.public_url] if serving.public_url else [],
        "SECURE_HSTS_SECONDS": 180 * 24 * 3600 if secure else 0,
    }


def allowed_hosts(host: str, public_url: str | None) -> list[str]:
    """The names that requests may use. Any other may be a stranger's, pointed at this machine."""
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


def _is_every_address(host: str) -> bool:
    try:
        return ip_address(host).is_unspecified
    except ValueError:
        return False


def _databases(workspace: "Workspace") -> dict[str, Any]:
    file = storage.accounts_file(workspace.storage)
    in_file = {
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
        return {"default": in_file}
    from newskg.web.postgresql import SchemaCursor

    on_server = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": url.database or url.username,
        "USER": url.username or "",
        "PASSWORD": url.password or "",
        "HOST": url.host or "",
        "PORT": url.port or "",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        # They outlast their transaction, which a pooler does not allow.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {**SERVER_OPTIONS, **url.query, "cursor_factory": SchemaCursor},
    }
    return {"default": on_server} | ({EARLIER: in_file} if file.exists() else {})


def _cache(secret: str) -> dict[str, Any]:
    if url := os.environ.get("NEWSKG_CACHE_URL"):
        _check_redis(url)
        return {
            "BACKEND": "newskg.web.cache.RedisOrMemory",
            "LOCATION": [url],
            # Two workspaces may share a Redis, and two servers of one workspace share its secret.
            "KEY_PREFIX": "newskg-" + hashlib.sha256(secret.encode()).hexdigest()[:8],
            "OPTIONS": {
                "serializer": "newskg.web.cache.JsonSerializer",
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
        # Its own message may quote a piece of the password.
        raise NewskgError(
            "NEWSKG_CACHE_URL must be like redis://:password@host:6379/0, with any of @ : / ? # "
            "in the password percent-encoded."
        ) from None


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
    workspace.storage.catalogue  # noqa: B018
    with workspace.storage.lock("set-up"):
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
