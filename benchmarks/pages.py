"""A trial's page with a million allocations, beside the same page with a hundred.

python -m benchmarks.pages [ALLOCATIONS]. Filling the large trial takes most of the time.
"""

import os
import random
import statistics
import sys
import tempfile
import time

_RATES = [0.30, 0.35, 0.40, 0.42, 0.45]
_REPEATS = 25
_PAGES = ("arms", "log", "outcomes", "analysis", "report", "proof")


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(NEXTARM_HOME=home, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "nextarm.settings"
        import django

        django.setup()
        from trials.management.base import migrate

        migrate()
        _fill("small", 100)
        _fill("large", size)
        _compare(size)


def _fill(slug: str, size: int) -> None:
    """In batches that grow with the trial, so that it has checkpoints all along its record."""
    from trials.access import SERVER
    from trials.services.allocations import allocate_batch
    from trials.services.outcomes import report_batch
    from trials.services.trials import create_trial

    create_trial(SERVER, {"slug": slug, "arms": [{"key": str(rate)} for rate in _RATES]})
    draw, made = random.Random(0), 0
    while made < size:
        count = min(1 + made // 20, 10_000, size - made)
        done = allocate_batch(SERVER, slug, {"count": count})
        ids = done.ids.encode(each.sequence for each in done.allocations)
        outcomes = [
            {"allocation": id_, "value": draw.random() < _RATES[each.arm]}
            for id_, each in zip(ids, done.allocations, strict=True)
        ]
        report_batch(SERVER, slug, {"outcomes": outcomes})
        made += count


def _compare(size: int) -> None:
    from django.contrib.auth.models import User
    from django.core.cache import cache
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(headers={"host": "localhost"})
    admin = User.objects.create(username="admin", is_superuser=True)
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")

    def cost(path: str, afresh: bool) -> tuple[float, int]:
        seconds = []
        for _ in range(_REPEATS):
            if afresh:
                cache.clear()
            with CaptureQueriesContext(connection) as queries:
                start = time.perf_counter()
                assert client.get(path).status_code == 200
                seconds.append(time.perf_counter() - start)
        return statistics.median(seconds) * 1000, len(queries)

    print(f"Medians of {_REPEATS}, with 100 allocations and with {size:,}")
    pages = [("overview", "", False), ("overview, charts not cached", "", True)]
    for name, path, afresh in pages + [(p, f"{p}/", False) for p in _PAGES]:
        (small, few), (large, many) = (
            cost(f"/trials/{s}/{path}", afresh) for s in ("small", "large")
        )
        times = f"{small:6.1f} ms {large:6.1f} ms {large / small:5.2f}×"
        print(f"{name:<28}{times}  {few} and {many} queries")


if __name__ == "__main__":
    main()
