"""What the commands that read and write files share."""

import gc
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, get_args

from django.core.management import CommandError
from pydantic import BaseModel

from allocation.progress import Progress
from allocation.simulation.terminal import printable
from trials.management.base import DatabaseCommand, progress_bar
from trials.transfer import uploads

_SECONDS_BETWEEN_LINES = 1


class FileCommand(DatabaseCommand):
    def execute(self, *args: Any, **options: Any) -> str | None:
        # The collector would otherwise spend a third of the time going over Django and Numba.
        gc.freeze()
        try:
            return super().execute(*args, **options)
        finally:
            gc.unfreeze()


def add_choices(parser: ArgumentParser, model: type[BaseModel]) -> None:
    """An option for each field, so that a command takes what the API takes."""
    for name, field in model.model_fields.items():
        kind: dict[str, Any] = {"action": "store_true"} if field.annotation is bool else {}
        if words := _words(field.annotation):
            kind["choices"] = words
        parser.add_argument(f"--{name.replace('_', '-')}", help=field.description, **kind)


def chosen(options: dict[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    return {name: options[name] for name in model.model_fields if options[name] is not None}


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """A path, which may be a pipe, or - for standard input."""
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise CommandError(printable(f"Cannot read {path}: {error.strerror}.")) from None
        yield file if file.seekable() else stack.enter_context(uploads.spooled(file.read))


@contextmanager
def progress_report(label: str) -> Iterator[Progress]:
    """On standard error: a bar in a terminal, and a line now and then in a log."""
    due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def write_line(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(f"{label}: {share:.0%}", file=sys.stderr, flush=True)

    with progress_bar(label) as move_bar:
        yield move_bar if sys.stderr.isatty() else write_line


def _words(annotation: object) -> list[str]:
    parts = get_args(annotation)
    return [word for part in parts for word in ([part] if type(part) is str else _words(part))]
