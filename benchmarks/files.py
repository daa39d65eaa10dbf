"""Reading and writing outcomes, beside a bare pass of the standard library's csv module."""

import csv
import random
import resource
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trials.files.outcomes import Expected, OutcomeFile
from trials.files.writers import csv_chunks, jsonl_chunks

ROWS = 1_000_000
HEADINGS = ("subject", "arm", "outcome", "observed_at")


def outcomes(count: int) -> Iterator[tuple[object, ...]]:
    """Every subject, value and time differs, so that only the arms can be remembered."""
    generator, start = random.Random(1), datetime(2027, 1, 1, tzinfo=UTC)
    for n in range(count):
        value = round(generator.uniform(0, 100), 5)
        yield f"P-{n}", f"arm {n % 24}", value, start + timedelta(seconds=n)


def rate(work: Callable[[], Iterable[object]]) -> float:
    start = time.perf_counter()
    deque(work(), maxlen=0)
    return ROWS / (time.perf_counter() - start)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outcomes.csv")
        with path.open("wb") as file:
            file.writelines(csv_chunks(HEADINGS, outcomes(ROWS)))
        with path.open(encoding="utf-8-sig", newline="") as text:
            baseline = rate(lambda: csv.reader(text))
        sample, expected = list(outcomes(1000)) * (ROWS // 1000), Expected("numeric")
        with path.open("rb") as source:
            rates = {
                "csv.reader alone": baseline,
                "read 4 columns": rate(lambda: OutcomeFile(source, expected)),
                "read without dates": rate(lambda: OutcomeFile(source, expected, {"date": ""})),
                "write CSV": rate(lambda: csv_chunks(HEADINGS, sample)),
                "write JSON Lines": rate(lambda: jsonl_chunks(HEADINGS, sample)),
            }
    for name, rows in rates.items():
        print(f"{name:20}{rows:12,.0f} rows a second {rows / baseline:6.2f}× the baseline")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
