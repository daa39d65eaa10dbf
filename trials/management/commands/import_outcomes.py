from argparse import ArgumentParser
from typing import Any

from allocation.simulation.terminal import printable
from trials.access import COMMAND_LINE
from trials.files.problems import listing, quote
from trials.management import files
from trials.problems import Problem
from trials.transfer import imports
from trials.transfer.choices import OutcomeChoices
from trials.transfer.draft import Tally
from trials.transfer.previews import ImportPreview, preview


class Command(files.FileCommand):
    help = "Record the outcomes in a CSV, TSV, xlsx or JSON Lines file: all of them, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", help="A path, or - for standard input.")
        files.add_choices(parser, OutcomeChoices)
        parser.add_argument("--preview", action="store_true", help="Say what would be recorded.")

    def handle(self, *args: Any, **options: Any) -> None:
        slug, choices = options["slug"], files.chosen(options, OutcomeChoices)
        with files.opened(options["file"]) as file:
            if options["preview"]:
                self._show(preview(COMMAND_LINE, slug, file, choices))
                return
            with files.progress_report("Importing") as progress:
                tally = imports.run(COMMAND_LINE, slug, file, choices, progress)
        self.stdout.write(_summary(tally, "Recorded"))

    def _show(self, shown: ImportPreview) -> None:
        for role, heading in shown["columns"].items():
            self.stdout.write(f"{role}: column {quote(heading)}")
        if found := [dict(each) for each in shown["problems"]]:
            first = shown["problems"][0]
            raise Problem(422, "invalid_file", first["detail"], first["field"], found)
        self.stdout.write(_summary(shown["tally"], "Would record"))
        if not shown["complete"]:
            self.stdout.write("The rest of the file was not looked at.")


def _summary(tally: Tally, verb: str) -> str:
    if tally["already_imported"]:
        return f"These {tally['rows']:,} rows have already been imported. Nothing changes."
    counts = {
        "as missing": tally["missing"],
        "as gathered elsewhere": tally["external"],
        "already in the trial": tally["unchanged"],
        "skipped as pending or void": tally["skipped"],
    }
    notes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    text = f"{verb} {tally['recorded']:,} of {tally['rows']:,} rows{notes and f' ({notes})'}."
    return printable(f"{text} New arms: {listing(arms)}." if (arms := tally["new_arms"]) else text)
