"""Verifying a trial from the database and from its exported record, and finding one changed row.

Each allocation is a decision of its own, followed by its outcome, which is the slowest to replay.
The baseline parses and hashes each line of the file, and replays nothing.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import django

if TYPE_CHECKING:
    from trials.record.ledger import Ledger

RATES = [0.29, 0.458, 0.168, 0.24]
_GROUP = 1000


def make_trial(slug: str, policy: str, count: int) -> None:
    from trials.access import COMMAND_LINE
    from trials.record.group import Request
    from trials.record.queue import submit
    from trials.services import amendments, trials

    arms = [{"key": f"arm {number}"} for number in range(len(RATES))]
    trials.create_trial(COMMAND_LINE, {"slug": slug, "policy": {"name": policy}, "arms": arms})
    for done in range(0, count, _GROUP):
        submit(slug, Request(COMMAND_LINE, partial(_play, min(_GROUP, count - done))))
    amendments.amend_trial(COMMAND_LINE, slug, {"version": 1, "status": "finished"})


def _play(count: int, ledger: "Ledger") -> list[Any]:
    from django.utils import timezone

    from trials.services.silence import Window

    for _ in range(count):
        arms, chances = ledger.engine.decide()
        ledger.now = timezone.now()
        (made,) = ledger.allocate(arms.tolist(), [None], chances.tolist(), "policy")
        ledger.now = timezone.now()
        value = float(random.random() < RATES[made.arm])
        ledger.settle(Window(ledger).steps(made, value, None), "benchmark")
    return []


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def finding(check: Callable[[], object]) -> str:
    from trials.record.checker import Mismatch

    try:
        check()
    except Mismatch as mismatch:
        return str(mismatch)
    raise SystemExit("A changed row was not found.")


def measure(policy: str, count: int, change_rows: bool) -> None:
    from trials.models import Trial
    from trials.record import document
    from trials.record.verify import verify

    make_trial(policy, policy, count)
    lines = b"".join(document.write(Trial.objects.get(slug=policy))).splitlines()
    baseline = seconds(lambda: [sha256(line) for line in lines if json.loads(line)])
    print(f"{policy}, {count:,} allocations and as many outcomes")
    checks = {"database": partial(verify, policy), "file": partial(document.verify, lines)}
    for source, check in checks.items():
        taken = seconds(check)
        print(
            f"  {source:9}{taken:5.1f} s of CPU, {2 * count / taken:7,.0f} rows a second "
            f"({baseline / taken:.2f}× the baseline)",
            flush=True,
        )
    if change_rows:
        change_and_find(policy, lines, count * 3 // 4)


def change_and_find(slug: str, lines: list[bytes], at: int) -> None:
    from trials.models import Allocation, Outcome
    from trials.record import document
    from trials.record.verify import verify

    allocation, outcome = json.loads(lines[2 * at]), json.loads(lines[2 * at + 1])
    for model, line, field, new in (
        (Outcome, 2 * at + 1, "value", 1 - outcome["value"]),
        (Allocation, 2 * at, "arm", (allocation["arm"] + 1) % len(RATES)),
        (Allocation, 2 * at, "probability", allocation["probability"] / 2),
    ):
        event, row = json.loads(lines[line]), model.objects.filter(trial__slug=slug, sequence=at)
        changed = [*lines[:line], json.dumps(event | {field: new}).encode(), *lines[line + 1 :]]
        row.update(**{field: new})
        print(f"  another {field} at allocation {at:,}")
        print("    database:", finding(partial(verify, slug)))
        print("    file:    ", finding(partial(document.verify, changed)), flush=True)
        row.update(**{field: event[field]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=["gittins", "thompson", "epsilon_greedy"])
    parser.add_argument("--allocations", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(NEXTARM_HOME=home, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "nextarm.settings"
        django.setup()
        from trials.management.base import migrate

        migrate()
        for policy in options.policies:
            measure(policy, options.allocations, change_rows=policy == options.policies[0])


if __name__ == "__main__":
    main()
