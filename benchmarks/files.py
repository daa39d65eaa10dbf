"""Importing and exporting by the commands, while clients ask that trial and another for arms.

The baseline is a bare pass of the standard library's csv module over the same file.
"""

import argparse
import csv
import os
import random
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

from tests.harness.api import Api
from tests.harness.installation import COMMAND, Installation
from tests.harness.programs import Postgres

ARMS = [f"arm {number}" for number in range(24)]


def write_outcomes(path: Path, count: int) -> float:
    """Subjects in no order, which is the worst for an index. Returns the baseline's seconds."""
    draw = random.Random(1)
    with path.open("w") as file:
        file.write("subject,arm,outcome\n")
        for n in range(count):
            file.write(f"P-{draw.getrandbits(64):x},{ARMS[n % 24]},{draw.uniform(0, 100):.4f}\n")
    with path.open(newline="") as file:
        start = time.perf_counter()
        deque(csv.reader(file), maxlen=0)
        return time.perf_counter() - start


def timed(installation: Installation, *arguments: str) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = subprocess.Popen(
        [COMMAND, *arguments], env=installation.environment, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise RuntimeError(f"{arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


@contextmanager
def asking(api: Api, slug: str) -> Iterator[list[float]]:
    """Each request's seconds. A request that fails ends the benchmark."""
    waits: list[float] = []
    over = Event()

    def ask() -> None:
        while not over.wait(0.05):
            start = time.perf_counter()
            api.allocate(slug)
            waits.append(time.perf_counter() - start)

    with ThreadPoolExecutor() as pool:
        client = pool.submit(ask)
        try:
            yield waits
        finally:
            over.set()
        client.result()


def measure(installation: Installation, sizes: list[int]) -> None:
    api, path = Api(installation.serve().url, installation.key()), installation.home / "rows.csv"
    idle: dict[str, float] = {}
    other = api.create_trial("other")
    # The time for one row is that of starting the command, and is taken off the others.
    for rows in [1, *sizes]:
        design = {"outcome": {"type": "numeric"}, "policy": {"name": "epsilon_greedy"}}
        slug, baseline = api.create_trial(f"t{rows}", ARMS, **design), write_outcomes(path, rows)
        api.allocate(slug)
        for name, more in (("import_outcomes", [str(path)]), ("export_trial", [])):
            with asking(api, slug) as waits, asking(api, other) as others:
                seconds, megabytes = timed(installation, name, slug, *more)
            if rows == 1:
                idle[name] = seconds
                continue
            seconds -= idle[name]
            print(
                f"  {name:16}{rows:10,} rows {rows / seconds:9,.0f} a second "
                f"({baseline / seconds:.3f}× the baseline) {megabytes:4.0f} MB; "
                f"longest wait {max(waits):.2f} s, and in another trial {max(others):.2f} s"
            )
        assert api.total(slug, "observed") == rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[20_000, 200_000])
    sizes = parser.parse_args().rows
    for database in ("SQLite", "PostgreSQL"):
        print(database)
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            url = "" if database == "SQLite" else stack.enter_context(Postgres(durable=True)).url()
            measure(stack.enter_context(Installation(home, url)), sizes)


if __name__ == "__main__":
    main()
