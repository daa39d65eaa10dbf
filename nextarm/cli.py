"""The `nextarm` command."""

import os
import sys
from importlib.metadata import version

from django.core.management import execute_from_command_line, get_commands, load_command_class


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "nextarm.settings"
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(version("nextarm"))
    elif arguments in ([], ["-h"], ["--help"], ["help"]):
        print(_overview())
    else:
        execute_from_command_line(["nextarm", *arguments])


def _overview() -> str:
    """Our own commands, which Django's list would bury among thirty others."""
    import django

    django.setup()
    lines = [
        f"  {name:<17}{load_command_class(app, name).help.splitlines()[0]}"
        for name, app in sorted(get_commands().items())
        if app in ("nextarm", "trials", "dashboard")
    ]
    return "\n".join(
        [
            "usage: nextarm COMMAND [--help]\n",
            *lines,
            "\nDjango's commands work too: nextarm help --commands",
        ]
    )
