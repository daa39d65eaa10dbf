"""The calls that `benchmarks.features` times, by name."""

from collections.abc import Callable
from functools import partial
from itertools import count, cycle

from benchmarks.sites import Site

Calls = dict[str, Callable[[], object]]

_READS = ["", "arms", "arms/1", "preview", "allocations", "allocations?status=pending"]
_READS += ["allocations?arm=0", "outcomes", "versions", "audit", "analysis"]
_PAGES = ["", "arms/", "allocate/", "allocate/preview/", "outcomes/", "log/", "log/?arm=0"]
_PAGES += ["log/outcomes/", "log/versions/", "analysis/", "report/", "simulate/", "settings/"]


def deciding(site: Site, slug: str, value: object = 1, batches: bool = True) -> Calls:
    api, values = site.api, cycle([value, 0, 0] if batches else [value])

    def in_a_batch() -> None:
        made = api.allocate_batch(slug, count=1000)
        api.report_batch(slug, [{"allocation": a["id"], "value": next(values)} for a in made])

    found: Calls = {"ask, report": lambda: api.report(slug, api.allocate(slug), next(values))}
    if batches:
        found["the same for 1,000"] = in_a_batch
    return found | {
        "list arms": partial(api.arms, slug),
        "overview page": partial(_page, site, f"/trials/{slug}/"),
    }


def of_a_trial(site: Site, slug: str) -> Calls:
    api, trial, numbers = site.api, f"trials/{slug}", count()
    api.report(slug, last := api.allocate(slug), 1)
    sheet = site.installation.home / "sheet.csv"
    sheet.write_text("subject,outcome\n" + "".join(f"p{n},1\n" for n in range(1, 41)))
    return {
        **{f"GET {each}": partial(_get, site, f"{trial}/{each}") for each in _READS},
        "GET explanation": partial(_get, site, f"{trial}/allocations/{last['id']}/explanation"),
        "GET its outcomes": partial(_get, site, f"{trial}/outcomes?allocation={last['id']}"),
        "GET sheet": partial(_get, site, f"{trial}/sheet"),
        **{f"page {each}": partial(_page, site, f"/{trial}/{each}") for each in _PAGES},
        "page of an allocation": partial(_page, site, f"/{trial}/log/{last['id']}/"),
        "ask, report": lambda: api.report(slug, api.allocate(slug), 0),
        "correct": lambda: api.correct(slug, last, value=next(numbers) % 2),
        "relabel an arm": lambda: api.call("PATCH", f"{trial}/arms/1", label=str(next(numbers))),
        "amend": lambda: api.amend(slug, horizon=10**7 + next(numbers)),
        "copy": lambda: api.call("POST", f"{trial}/copies", slug=site.new_slug()),
        "GET export": partial(_get, site, f"{trial}/export"),
        "GET record": partial(_get, site, f"{trial}/record"),
        "nextarm import_outcomes": partial(_run, site, "import_outcomes", slug, str(sheet)),
        "nextarm export_trial": partial(_run, site, "export_trial", slug),
        "nextarm verify": partial(_run, site, "verify", slug),
    }


def of_the_site(site: Site, slugs: list[str]) -> Calls:
    api, in_turn, home = site.api, cycle(slugs), site.installation.home
    return {
        "create a trial": lambda: api.create_trial(site.new_slug()),
        "ask each trial in turn": lambda: api.allocate(next(in_turn)),
        "GET trials": partial(_get, site, "trials"),
        "GET audit": partial(_get, site, "audit"),
        "GET schema": partial(_get, site, "schema"),
        "GET /metrics": partial(_get, site, f"{site.server.url}/metrics"),
        **{
            f"page {each}": partial(_page, site, each)
            for each in (
                "/trials/",
                "/trials/new/",
                "/explorer/",
                "/keys/",
                "/keys/new/",
                "/health/",
            )
        },
        "nextarm create_key": site.installation.key,
        "nextarm index": partial(_run, site, "index", "--wins", "9", "--losses", "6"),
        "nextarm backup": lambda: _run(site, "backup", str(home / f"{site.new_slug()}.backup")),
    }


def _get(site: Site, path: str) -> None:
    site.api.get(path).raise_for_status()


def _page(site: Site, path: str) -> None:
    site.browser.get(path).raise_for_status()


def _run(site: Site, *arguments: str) -> None:
    done = site.installation.run(*arguments)
    if done.returncode:
        raise RuntimeError(done.stderr)
