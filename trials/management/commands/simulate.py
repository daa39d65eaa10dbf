"""`nextarm simulate`."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from rich.console import Console, Group
from rich.progress import Progress

from allocation.combinations.declaration import has_factors
from allocation.design import OutcomeDesign, TrialDesign
from allocation.records import Floats
from allocation.simulation import Scenario, ScenarioError, Simulation, html_report, simulate
from allocation.simulation.terminal import printable, tables
from trials.files.options import Options
from trials.files.problems import FileError
from trials.files.samples import read_samples
from trials.management import simulated_combinations
from trials.management.inputs import Json, join_negative_lists, read_json, validate


class Command(BaseCommand):
    help = "Try designs in a made-up world, side by side, before running one for real."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("designs", nargs="+", type=Path, metavar="DESIGN.json", help="what creates a trial")

        add = parser.add_argument_group("the world").add_argument
        add("--scenario", type=Path, metavar="FILE.json", help="settings, which flags override")
        add("--means", type=_means, metavar="M,M,…|random", help="each arm's true mean")
        add("--mean-range", type=_numbers, metavar="LOW,HIGH", help="random means from this range")
        add("--sd", type=_sds, metavar="S[,S,…]", help="of numeric outcomes: one, or one an arm")
        add("--noise", choices=["normal", "skewed", "heavy_tailed"], help="their shape")
        add("--drift-rate", type=float, metavar="P", help="an arm's chance of change at each step")
        add("--drift-mean", type=_numbers, metavar="LOW,HIGH", help="how far its mean then moves")
        add("--drift-sd", type=_numbers, metavar="LOW,HIGH", help="how far its sd then moves")
        add("--batch", type=int, metavar="B", help="outcomes arrive after each B allocations")
        add("--delay", type=int, metavar="D", help="an outcome waits for D more allocations")
        add("--lost", type=float, metavar="P", help="the chance that an outcome never comes")

        add = parser.add_argument_group("a world from data").add_argument
        add("--data", type=Path, metavar="FILE", help="take arms and outcomes from a spreadsheet")
        add("--arm-column", metavar="A", help="the heading of the arms' column")
        add("--outcome-column", metavar="Y", help="the heading of the outcomes' column")
        add("--decimal", choices=[".", ","], help="the decimal mark, if the file leaves a doubt")
        add("--sheet", help="which sheet of a workbook")

        add = parser.add_argument_group("how right the answers are").add_argument
        add("--inference", action="store_const", const=True, help="type I error, power, coverage")
        add("--calibrate", type=float, metavar="ALPHA", help="find the cut-off with this error")

        add = parser.add_argument_group("running and output").add_argument
        add("--steps", type=int, metavar="N", help="allocations in a run (default: the horizon)")
        add("--runs", type=int, metavar="R", help="default: 1000, or 100 for combinations")
        add("--seed", type=int, metavar="S", help="default: 0")
        add("--threads", type=_threads, metavar="T", help="default: one for each core")
        add("--json", action="store_true", help="print JSON in place of the tables")
        add("--report", type=Path, metavar="FILE.html", help="write a page of charts too")

    def run_from_argv(self, argv: list[str]) -> None:
        super().run_from_argv(join_negative_lists(argv))

    def handle(self, *args: Any, **options: Any) -> None:
        report: Path | None = options["report"]
        if report and (report.is_dir() or not report.parent.is_dir()):
            raise CommandError(f"--report: give a file in a folder that exists, not {report}.")
        try:
            bodies = [(path, read_json(path)) for path in options["designs"]]
            if any(has_factors(body) for _, body in bodies):
                self._combinations(bodies, options)
                return
            simulation = _simulate(bodies, options)
            self._print(simulation.summary() if options["json"] else tables(simulation))
            if report:
                report.write_text(html_report(simulation), encoding="utf-8")
        except (ScenarioError, FileError) as error:
            raise CommandError(printable(str(error))) from None
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}.") from None
        except KeyboardInterrupt:
            raise CommandError("Stopped before the end.", returncode=130) from None

    def _combinations(self, bodies: list[tuple[Path, Json]], options: Json) -> None:
        with _progress_bar() as progress:
            results = simulated_combinations.run(bodies, _scenario(options), options, progress)
        show = simulated_combinations.summary if options["json"] else simulated_combinations.tables
        self._print(show(results))

    def _print(self, shown: Json | Group) -> None:
        if isinstance(shown, dict):
            self.stdout.write(json.dumps(shown, allow_nan=False))
            return
        console = Console(force_terminal=self.stdout.isatty(), width=self._width())
        with console.capture() as captured:
            console.print(shown)
        self.stdout.write(captured.get())

    def _width(self) -> int | None:
        """A file or a pipe has no edge to fold the figures at."""
        return None if self.stdout.isatty() else 2000


def _simulate(bodies: list[tuple[Path, Json]], options: Json) -> Simulation:
    scenario, data = _scenario(options), _data(options, *bodies[0])
    designs = []
    for path, body in bodies:
        if data is not None:
            body["arms"] = _arms_of_data(body, data)
        design = validate(TrialDesign, body, f"{path}: ")
        designs.append(design.model_copy(update={"name": design.name or path.stem}))
    with _progress_bar() as progress:
        return simulate(designs, scenario, data=data, threads=options["threads"], progress=progress)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Simulating", total=1)
        yield lambda done: bar.update(task, completed=done)


def _scenario(options: Json) -> Scenario:
    body = read_json(options["scenario"]) if options["scenario"] else {}
    if options["means"] is not None or options["mean_range"] is not None:
        body |= {"means": None, "mean_range": None}
    given = {name: value for name, value in options.items() if value is not None}
    body |= {name: given[name] for name in Scenario.model_fields if name in given}
    drift = {name[6:]: value for name, value in given.items() if name.startswith("drift_")}
    if drift:
        body["drift"] = (body["drift"] if isinstance(body.get("drift"), dict) else {}) | drift
    return validate(Scenario, body)


def _data(options: Json, path: Path, body: Json) -> dict[str, Floats] | None:
    if options["data"] is None:
        for name in ("arm_column", "outcome_column", "decimal", "sheet"):
            if options[name] is not None:
                raise CommandError(f"--{name.replace('_', '-')} needs --data FILE.")
        return None
    kind = validate(OutcomeDesign, body.get("outcome", {}), f"{path}: outcome.").type
    if kind == "staged":
        raise CommandError("--data: staged projects follow their own stages. Leave this out.")
    with options["data"].open("rb") as file:
        return read_samples(
            file,
            options["arm_column"],
            options["outcome_column"],
            kind=kind,
            arms=list(_listed_arms(body)),
            options=Options(decimal=options["decimal"], sheet=options["sheet"]),
        )


def _listed_arms(body: Json) -> dict[str, Json]:
    arms = body.get("arms")
    return {
        arm["key"]: arm
        for arm in (arms if isinstance(arms, list) else [])
        if isinstance(arm, dict) and isinstance(arm.get("key"), str)
    }


def _arms_of_data(body: Json, data: dict[str, Floats]) -> list[Json]:
    """The file's arms, with any settings that the design has for them, and its sure things."""
    listed = _listed_arms(body)
    sure = [key for key, arm in listed.items() if arm.get("known_value") is not None]
    return [listed.get(key, {"key": key}) for key in dict.fromkeys([*data, *sure])]


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of numbers, such as 0.3,0.5") from None


def _means(text: str) -> list[float] | str:
    return text if text == "random" else _numbers(text)


def _sds(text: str) -> list[float] | float:
    numbers = _numbers(text)
    return numbers if len(numbers) > 1 else numbers[0]


def _threads(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise ArgumentTypeError("give a whole number from 1 to 1024")
    return int(text)
