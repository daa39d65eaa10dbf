from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import pluralize

from trials.management.base import DatabaseCommand, progress_bar
from trials.record import document
from trials.record.checker import Checker, Mismatch
from trials.record.verify import verify


class Command(DatabaseCommand):
    help = "Replay a trial, or an exported record. Exits with 1 at the first mismatch."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("trial", metavar="SLUG|FILE", help="a file's name has a dot or a slash")

    def needs_database(self, options: dict[str, Any]) -> bool:
        return not set("./\\") & set(options["trial"])

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with progress_bar("Replaying") as progress:
                if self.needs_database(options):
                    checker = verify(options["trial"], progress)
                else:
                    with Path(options["trial"]).open("rb") as file:
                        checker = document.verify(file, progress)
        except Mismatch as mismatch:
            raise CommandError(f"Mismatch at {mismatch}") from None
        self.stdout.write(_summary(checker))


def _summary(checker: Checker) -> str:
    allocations, outcomes, versions = (
        f"{count:,} {noun}{pluralize(count)}"
        for count, noun in zip(checker.mark, ("allocation", "outcome", "version"), strict=True)
    )
    lines = [
        f"Verified {allocations}, {outcomes} and {versions}.",
        f"Hash chain:  {checker.head}",
    ]
    if checker.seed is None:
        lines.append("Draws were not checked: the seed is revealed when the trial has finished.")
    else:
        lines.append(f"Draws and probabilities repeated: {checker.drawn:,}.")
    if checker.by_other_methods:
        lines.append(
            f"Not repeated: {checker.by_other_methods:,}, which are as recorded but were computed "
            "by another release's method. That release can check them."
        )
    return "\n".join(lines)
