from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from trials.management.base import DatabaseCommand, progress_bar
from trials.record.verify import Mismatch, verify


class Command(DatabaseCommand):
    help = "Replay a trial from its record. Exits with 1 at the first mismatch."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with progress_bar("Replaying") as progress:
                end = verify(options["slug"], progress)
        except Mismatch as mismatch:
            raise CommandError(f"Mismatch at {mismatch}") from None
        self.stdout.write(
            f"Verified: every draw, probability and total follows from the record (allocations: "
            f"{end.allocations:,}; outcome log: {end.outcomes:,}; versions: {end.version:,})."
        )
