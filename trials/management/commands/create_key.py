from argparse import ArgumentParser
from typing import Any

from trials.access import COMMAND_LINE
from trials.management.base import DatabaseCommand
from trials.models import Role
from trials.services.keys import create_key


class Command(DatabaseCommand):
    help = "Make a key for a program, and print it. It cannot be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="whose key it is, as the record will show")
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--trial", metavar="SLUG", help="the only trial that it opens")

    def handle(self, *args: Any, **options: Any) -> None:
        data = {name: options[name] for name in ("name", "role", "trial")}
        _, secret = create_key(COMMAND_LINE, data)
        self.stdout.write(f"{secret}")
