"""The Gittins index of a yes-or-no arm, for any record, discount and prior."""

from functools import lru_cache
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from allocation.indices.bernoulli import bernoulli_index, bernoulli_table
from dashboard.forms.explorer import ExplorerForm
from dashboard.visits import actor_of
from trials.access import Right

_SHADES = 10  # .heat-0 and so on, in charts.css


class Record(NamedTuple):
    name: str
    wins: int
    losses: int
    mean: float
    bonus: float
    gittins: float


def explorer(request: HttpRequest) -> HttpResponse:
    actor_of(request).require_somewhere(Right.READ)
    defaults = {name: field.initial for name, field in ExplorerForm.base_fields.items()}
    form = ExplorerForm(defaults | request.GET.dict())
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        given = form.cleaned_data
        records = [_record(name, given) for name in "AB"]
        better, worse = sorted(records, key=lambda record: -record.gittins)
        context |= {
            "table": _heat_map(given["size"], given["discount"], given["alpha"], given["beta"]),
            "lookahead": round(1 / (1 - given["discount"])),
            "records": records,
            "better": better if better.gittins > worse.gittins else None,
            "worse": worse,
        }
    return render(request, "dashboard/explorer.html", context)


def _record(name: str, given: dict[str, Any]) -> Record:
    wins, losses = (given[f"{name.lower()}_{count}"] for count in ("wins", "losses"))
    alpha, beta = given["alpha"] + wins, given["beta"] + losses
    mean, index = alpha / (alpha + beta), bernoulli_index(alpha, beta, given["discount"])
    return Record(name, wins, losses, mean, max(index - mean, 0), index)


@lru_cache(maxsize=32)
def _heat_map(
    size: int, discount: float, alpha: float, beta: float
) -> list[list[tuple[float, int]]]:
    """A row for each number of losses; each cell is an index and its shade."""
    table = bernoulli_table(size, size, discount, alpha, beta).T
    shades = (table - table.min()) / ((table.max() - table.min()) or 1) * (_SHADES - 1)
    return [
        list(zip(indices, row, strict=True))
        for indices, row in zip(table.tolist(), shades.round().astype(int).tolist(), strict=True)
    ]
