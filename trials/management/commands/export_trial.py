import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from trials.access import COMMAND_LINE
from trials.management import files
from trials.services import audit
from trials.transfer.choices import ExportChoices
from trials.transfer.exports import export


class Command(files.FileCommand):
    help = "Write one row for each allocation, with corrections applied, as of one moment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--output", "-o", type=Path, help="Standard output, if left out.")
        files.add_choices(parser, ExportChoices)
        parser.add_argument(
            "--record", action="store_true", help="Every event instead, as JSON Lines for `verify`."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path: Path | None = options["output"]
        named = {"format": "jsonl"} if path and path.suffix == ".jsonl" else {}
        choices = named | files.chosen(options, ExportChoices)
        out = sys.stdout.buffer  # before the bar, which takes over sys.stdout
        with files.progress_report("Exporting") as progress:
            chunks: Iterable[bytes]
            if options["record"]:
                chunks = audit.export_record(COMMAND_LINE, options["slug"]).chunks
            else:
                chunks = export(COMMAND_LINE, options["slug"], choices, progress).chunks
            try:
                with path.open("wb") if path else nullcontext(out) as file:
                    file.writelines(chunks)
                    file.flush()
            except OSError as error:
                raise CommandError(f"The export is incomplete: {error}") from None
