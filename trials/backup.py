"""Backups. One is an SQLite database whatever it was taken from, so it can also move a site."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from graphlib import TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader

from trials.models import Heartbeat, Tile, Trial
from trials.problems import Problem
from trials.record import holding

_FILE = "backup"
_PLAIN = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.IntegerField,
    models.TextField,
)


def back_up(path: Path) -> None:
    """Everything as of one moment. The file appears whole or not at all."""
    if path.exists():
        raise Problem(409, "file_exists", f"{path} exists already. Name a new file.")
    if not path.parent.is_dir():
        raise Problem(404, "no_folder", f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(mode=0o600)
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(draft)])
            _drop_sessions(draft)
        else:
            with _opened(draft), transaction.atomic():
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                _copy(DEFAULT_DB_ALIAS, _FILE)
        draft.rename(path)


def restore(path: Path) -> None:
    """All or nothing, into a database without trials or people."""
    if Trial.objects.exists() or User.objects.exists():
        detail = "This database is in use. Restore into a new one, before its first `serve`."
        raise Problem(409, "database_in_use", detail)
    with tempfile.TemporaryDirectory() as folder:
        # A copy, since a backup from an earlier release has to be migrated first.
        copy = shutil.copyfile(path, Path(folder, "backup"))
        _check_is_backup(copy)
        with _opened(copy), transaction.atomic():
            _copy(_FILE, DEFAULT_DB_ALIAS)
            holding.let_go_of_all()  # It may have been taken during an import.


def _drop_sessions(path: Path) -> None:
    """A session's key is its cookie, so whoever read the file could act as anyone logged in."""
    with closing(sqlite3.connect(path)) as file:
        file.executescript("PRAGMA secure_delete=ON; DELETE FROM django_session;")


def _check_is_backup(path: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as file:
            applied = set(
                file.execute("SELECT app, name FROM django_migrations WHERE app = 'trials'")
            )
            whole = file.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        applied, whole = set(), False
    if not (applied and whole):
        raise Problem(422, "not_a_backup", "This file is not a nextarm backup, or is damaged.")
    if applied - set(MigrationLoader(None).graph.nodes):
        raise Problem(422, "newer_backup", "A later release made this backup. Upgrade first.")


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    file = {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections.settings[_FILE] = connections.configure_settings({DEFAULT_DB_ALIAS: file})[
        "default"
    ]
    try:
        call_command("migrate", database=_FILE, verbosity=0, skip_checks=True)
        yield
    finally:
        connections[_FILE].close()
        del connections[_FILE], connections.settings[_FILE]


def _copy(source: str, target: str) -> None:
    tables = _tables()
    with transaction.atomic(target), connections[target].cursor() as cursor:
        for model in tables:
            model._default_manager.using(target).all().delete()
            _copy_rows(model, source, target)
        for sql in connections[target].ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(sql)


def _copy_rows(model: type[models.Model], source: str, target: str) -> None:
    """Not by `bulk_create`, whose instances and SQL take several times as long."""
    fields, into = model._meta.concrete_fields, connections[target]
    names = [field.attname for field in fields]
    adapters = [(at, how) for at, field in enumerate(fields) if (how := _adapter(field, into))]

    def adapted(row: tuple[Any, ...]) -> list[Any]:
        values = list(row)
        for at, adapter in adapters:
            values[at] = adapter(values[at])
        return values

    # Few at a time where a row can be large.
    size = 50 if any(isinstance(field, models.BinaryField) for field in fields) else 2000
    rows = map(adapted, model._default_manager.using(source).values_list(*names).iterator(size))
    table = f"{model._meta.db_table} ({', '.join(map(into.ops.quote_name, names))})"
    with into.cursor() as cursor:
        if into.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(names))
            while some := list(islice(rows, size)):  # Given them all, Django would keep them all.
                cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", some)
            return
        with into.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _adapter(field: Any, into: BaseDatabaseWrapper) -> Callable[[Any], Any] | None:
    """None if both databases take the field's values as they are."""
    if isinstance(field.target_field if field.is_relation else field, _PLAIN):
        return None
    adapter = partial(field.get_db_prep_save, connection=into)
    # The rows of one commit share their time.
    return lru_cache(16)(adapter) if isinstance(field, models.DateTimeField) else adapter


def _tables() -> list[type[models.Model]]:
    """Each after those that it refers to. Sessions and what workers can make again are left out."""
    kept: list[type[models.Model]] = [
        User,
        *(m for m in apps.get_app_config("trials").get_models() if m not in (Tile, Heartbeat)),
    ]
    needs = {
        model: [f.related_model for f in model._meta.fields if f.is_relation] for model in kept
    }
    return list(TopologicalSorter(needs).static_order())  # type: ignore[arg-type]
