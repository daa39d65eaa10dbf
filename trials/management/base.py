"""What the commands that use the database share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.files import locks
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console
from rich.progress import Progress

from trials.problems import Problem

_ADVISORY_LOCK = int.from_bytes(b"nextarm")


class DatabaseCommand(BaseCommand):
    """Brings the tables up to date first, and reports a refusal without a traceback."""

    requires_system_checks: list[str] = []

    def needs_database(self, options: dict[str, Any]) -> bool:
        return True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database(options):
                migrate()
            return super().execute(*args, **options)
        except Problem as problem:
            more = [f"{each['field']}: {each['detail']}" for each in problem.errors[1:]]
            raise CommandError("\n".join([str(problem), *more])) from None
        except OSError as error:
            raise CommandError(f"{error.filename or 'Stopped'}: {error.strerror}.") from None
        except OperationalError as error:
            raise CommandError(f"The database is unavailable: {error}") from None


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """On standard error, if that is a terminal. Call what it yields with the share done."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)


def migrate() -> None:
    with one_process_at_a_time():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def one_process_at_a_time() -> Iterator[None]:
    """Servers and workers often start together on a new database."""
    if connection.vendor == "sqlite":
        with (settings.NEXTARM_HOME / "setup.lock").open("w") as file:
            locks.lock(file, locks.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
