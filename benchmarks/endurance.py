"""Restarts, neighbours and memory: `python -m benchmarks.endurance [MINUTES]`, 10 by default."""

import sys
import time
from collections.abc import Callable
from statistics import median

import psutil

from benchmarks.files import ARMS, asking, write_outcomes
from benchmarks.sites import Site, both_forms
from tests.harness.programs import Postgres, eventually


def restart(site: Site) -> float:
    """Seconds from starting the command to the first decision."""
    slug = site.trial(observed=100).slug
    site.server.kill()
    start = time.perf_counter()
    site.server.start()
    site.api.allocate(slug)
    return time.perf_counter() - start


def burdens(site: Site) -> dict[str, Callable[[], object]]:
    busy, wide = site.trial(), site.trial(arms=10_000, policy={"name": "thompson"})
    path = site.installation.home / "rows.csv"
    write_outcomes(path, 200_000)
    numeric = site.api.create_trial(site.new_slug(), ARMS, outcome={"type": "numeric"})
    tested = site.trial(observed=2000, policy={"name": "thompson"}).slug

    def job(path: str, content: bytes) -> None:
        url = site.server.url + site.api.post(path, content=content).json()["url"]
        eventually(lambda: site.api.get(url).json()["status"] == "done", 600)

    return {
        "nothing": lambda: time.sleep(3),
        "16 connections to one trial": lambda: busy.load("live", "s"),
        "batches of 1,000": lambda: busy.load("ask", "b", 4, 1000),
        "Thompson on 10,000 arms": lambda: wide.load("live", "s"),
        "an import of 200,000 rows": lambda: job(f"trials/{numeric}/imports", path.read_bytes()),
        "a re-randomisation test": lambda: job(f"trials/{tested}/analysis/rerandomisations", b""),
    }


def megabytes(site: Site) -> int:
    """Of the largest process that this installation runs."""
    ours = [each for each in psutil.Process().children(recursive=True) if "python" in each.exe()]
    home = str(site.installation.home)
    sizes = (each.memory_info().rss for each in ours if each.environ().get("NEXTARM_HOME") == home)
    return int(max(sizes) / 1e6)


def main() -> None:
    minutes = int(sys.argv[1]) if sys.argv[1:] else 10
    with Postgres(durable=True) as postgres:
        for name, site in both_forms(postgres):
            print(f"{name}: first decision {restart(site):.1f} s after a restart")
            trial, sizes = site.trial(), [megabytes(site)]
            for minute in range(minutes):
                trial.load("live", f"m{minute}-", seconds=60)
                sizes.append(megabytes(site))
            print("  MB of the largest process, minute by minute under load:", *sizes, flush=True)
            quiet = site.trial().slug
            for burden, work in burdens(site).items():
                with asking(site.api, quiet) as waits:
                    work()
                took = f"{median(waits) * 1000:.0f} ms, at worst {max(waits) * 1000:.0f}"
                print(f"  beside {burden}, another trial answers in {took}", flush=True)


if __name__ == "__main__":
    main()
