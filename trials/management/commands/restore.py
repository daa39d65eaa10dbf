from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from trials.backup import restore
from trials.management.base import DatabaseCommand
from trials.models import Trial


class Command(DatabaseCommand):
    help = "Load a backup into a new database, which may be of the other kind."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        restore(options["file"])
        self.stdout.write(f"Restored. Trials: {Trial.objects.count():,}.")
