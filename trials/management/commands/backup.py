from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from trials.access import COMMAND_LINE
from trials.backup import back_up
from trials.management.base import DatabaseCommand
from trials.models import AuditAction, Trial
from trials.services import audit


class Command(DatabaseCommand):
    help = "Write all trials, people and keys to one file, while the server goes on."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        back_up(options["file"])
        audit.note(COMMAND_LINE, AuditAction.EXPORTED, "a backup", None)
        # The count shows at once if NEXTARM_HOME or DATABASE_URL named the wrong site.
        self.stdout.write(f"Wrote {options['file']}. Trials: {Trial.objects.count():,}.")
        self.stdout.write("It holds subjects' ids and secret seeds, so keep it private.")
