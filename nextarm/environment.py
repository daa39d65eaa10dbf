"""Turns the environment's few variables into a database and a secret key."""

import secrets
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured


def database(url: str, home: Path) -> dict[str, Any]:
    """Django's settings for PostgreSQL at `url` or, without one, for SQLite in the data folder."""
    if not url:
        return _sqlite(home / "nextarm.sqlite3")
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured(
            "DATABASE_URL must start with postgresql://. Leave it unset to use SQLite."
        )
    return _postgresql(environ.Env.db_url_config(url))


def _sqlite(path: Path) -> dict[str, Any]:
    pragmas = ["journal_mode=WAL", "synchronous=FULL", "secure_delete=ON"]
    # Each of a server's threads keeps a cache: 256 KB at rest, and up to 16 MB while it writes.
    pragmas += ["cache_size=-256", "cache_spill=4000"]
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "init_command": ";".join(f"PRAGMA {pragma}" for pragma in pragmas),
            # SQLite has no row locks: a transaction takes the write lock before it reads.
            "transaction_mode": "IMMEDIATE",
            # Long enough to outlast the longest transaction, which is a restore's.
            "timeout": 300,
        },
    }


def _postgresql(given: dict[str, Any]) -> dict[str, Any]:
    options = {
        "pool": {"min_size": 1, "max_size": 16, "timeout": 2, "reconnect_timeout": 2},
        "connect_timeout": 2,
        "tcp_user_timeout": 10_000,
        "server_side_binding": True,
        # Only statements that ask for it are prepared, which None would forbid too. The plan of
        # any other would be kept for all values, and would outlive the small table it was made for.
        "prepare_threshold": sys.maxsize,
    }
    return given | {
        "CONN_MAX_AGE": 0,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": options | given.get("OPTIONS", {}),
    }


def stored_secret_key(home: Path) -> str:
    """The key that signs logins, made on first use and readable by its owner alone."""
    path = home / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # A link appears whole or not at all, so processes that start together share one key.
            path.hardlink_to(draft.name)
    return path.read_text()
