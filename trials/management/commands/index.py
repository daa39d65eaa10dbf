"""`nextarm index`."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from allocation.fields import LARGEST
from allocation.simulation.terminal import printable
from trials.management.index_answers import Answer, binary, numeric, project, table
from trials.management.inputs import Json, join_negative_lists

DEFAULT_DISCOUNT = 0.99
MOST_ROWS = 1000

EXAMPLES = """examples:
  nextarm index --discount 0.9                         the table of wins by losses
  nextarm index --wins 9 --losses 6 --discount 0.9     one yes-or-no arm
  nextarm index --alpha 1 --beta 99 --remaining 500    a rare outcome, with a deadline
  nextarm index --n 10 --mean 42 --sd 7                a numeric arm whose sd is known
  nextarm index --n 10 --mean 42 --sd 7 --unknown-variance
  nextarm index --project drug.json --discount 0.95    each stage of a project, from a file like
      {"stages": [{"key": "screen", "reward": -1, "next": {"launch": 0.3}},
                  {"key": "launch", "reward": 50, "effort": 2}]}
"""

_ANY_ARM = {"effort", "lower_is_better"}
# Each question: the options that ask it, the others that it takes, and what answers it.
_QUESTIONS = [
    (["project"], set(), project),
    (["table"], {"alpha", "beta", *_ANY_ARM}, table),
    (["n", "mean", "sd", "unknown_variance", "dof"], {"remaining", *_ANY_ARM}, numeric),
    (["wins", "losses", "alpha", "beta", "remaining", "bounds"], _ANY_ARM, binary),
]


class Command(BaseCommand):
    help = (
        "Print a Gittins index, or a table of them.\n\n"
        "An arm's index is the sure payoff that is worth just as much as going on with it."
    )
    requires_system_checks = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        shape = {"epilog": EXAMPLES, "formatter_class": RawDescriptionHelpFormatter}
        return super().create_parser(prog_name, subcommand, **kwargs | shape)

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument_group("time").add_mutually_exclusive_group().add_argument
        add("--discount", type=_discount, metavar="D", help="per unit of effort (default: 0.99)")
        add("--remaining", type=int, metavar="R", help="no discount: R pulls left, this included")

        add = parser.add_argument_group("a yes-or-no arm").add_argument
        add("--wins", "--successes", type=_count, metavar="W", help="outcomes of 1 (default: 0)")
        add("--losses", "--failures", type=_count, metavar="L", help="outcomes of 0 (default: 0)")
        add("--alpha", type=_positive, metavar="A", help="of the Beta belief before any --wins")
        add("--beta", type=_positive, metavar="B", help="and before any --losses (default: 1 each)")
        add("--bounds", action="store_true", help="show proven lower and upper bounds too")
        add("--table", type=_rows, nargs="?", const=9, metavar="N", help="all records up to N–N")

        add = parser.add_argument_group("a numeric arm").add_argument
        add("--n", type=_positive, help="observations so far, with what a prior is worth")
        add("--mean", type=_number, metavar="M", help="their mean (default: 0)")
        add("--sd", type=_positive, metavar="S", help="of one outcome (default: 1)")
        add("--unknown-variance", action="store_true", help="--sd is only the sample's")
        add("--dof", type=_positive, metavar="F", help="its degrees of freedom (default: n - 1)")

        add = parser.add_argument_group("either kind of arm").add_argument
        add("--lower-is-better", action="store_true", help="the lowest index then wins")
        add("--effort", type=_positive, metavar="E", help="of a pull; the index is per unit of it")

        add = parser.add_argument_group("a staged project").add_argument
        add("--project", type=Path, metavar="FILE.json", help="a staged arm, as the API takes it")
        parser.add_argument("--json", action="store_true", help="print JSON, with every digit")

    def run_from_argv(self, argv: list[str]) -> None:
        super().run_from_argv(join_negative_lists(argv))

    def handle(self, *args: Any, **options: Any) -> None:
        if options["discount"] is None and options["remaining"] is None:
            options["discount"] = DEFAULT_DISCOUNT
        try:
            answer = _answer(options)
        except (ValueError, OSError) as error:
            raise CommandError(printable(str(error))) from None
        self.stdout.write(json.dumps(answer.figures) if options["json"] else answer.text)


def _answer(options: Json) -> Answer:
    known = {name for asking, others, _ in _QUESTIONS for name in (*asking, *others)}
    given = {name for name in known if options[name] is not None and options[name] is not False}
    for asking, others, answer in _QUESTIONS:
        if asked := [name for name in asking if name in given]:
            if stray := sorted(given - others - set(asking)):
                flags = (f"--{name.replace('_', '-')}" for name in (stray[0], asked[0]))
                raise ValueError("{} does not go with {}. Remove one of them.".format(*flags))
            return answer(options)
    return table(options | {"table": 9})


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= LARGEST:
        raise ArgumentTypeError(f"{text!r} is not a number within ±1e100")
    return number


def _positive(text: str) -> float:
    if _number(text) <= 0:
        raise ArgumentTypeError("give a number above 0")
    return float(text)


def _count(text: str) -> float:
    if _number(text) < 0:
        raise ArgumentTypeError("give a number that is at least 0")
    return float(text)


def _discount(text: str) -> float:
    if not 0 <= _number(text) < 1:
        raise ArgumentTypeError("give a number from 0 to below 1; with no discount use --remaining")
    return float(text)


def _rows(text: str) -> int:
    if not text.isdecimal() or int(text) > MOST_ROWS:
        raise ArgumentTypeError(f"give a whole number from 0 to {MOST_ROWS:,}")
    return int(text)
