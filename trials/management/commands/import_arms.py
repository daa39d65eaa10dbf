from argparse import ArgumentParser
from typing import Any

from trials.access import COMMAND_LINE
from trials.files.problems import listing
from trials.management import files
from trials.management.base import DatabaseCommand
from trials.transfer.arms import import_arms
from trials.transfer.choices import ArmChoices


class Command(DatabaseCommand):
    help = "Add the arms in a list or a table to a trial: all of them, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", help="A path, or - for standard input.")
        files.add_choices(parser, ArmChoices)
        parser.add_argument("--preview", action="store_true", help="Say what would be added.")

    def handle(self, *args: Any, **options: Any) -> None:
        choices, preview = files.chosen(options, ArmChoices), options["preview"]
        with files.opened(options["file"]) as file:
            done = import_arms(COMMAND_LINE, options["slug"], file, choices, preview=preview)
        lists = {
            "Would add" if preview else "Added": done["added"],
            "Already in the trial": done["unchanged"],
            "Columns ignored": done["ignored"],
        }
        for what, names in lists.items():
            if names:
                self.stdout.write(f"{what} ({len(names):,}): {listing(names)}")
