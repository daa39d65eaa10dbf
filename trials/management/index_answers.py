"""The questions that `nextarm index` answers, each from the command's options."""

import math
from typing import NamedTuple

from allocation.design import ArmDesign
from allocation.indices.bernoulli import (
    MAX_DISCOUNT,
    bernoulli_bounds,
    bernoulli_finite_index,
    bernoulli_table,
)
from allocation.indices.normal import normal_finite_index, normal_unknown_variance_index
from allocation.indices.staged import project_indices
from allocation.simulation.terminal import printable
from trials.management.inputs import Json, read_json, validate


class Answer(NamedTuple):
    figures: Json
    text: str


def binary(options: Json) -> Answer:
    alpha = (options["alpha"] or 1.0) + (options["wins"] or 0)
    beta = (options["beta"] or 1.0) + (options["losses"] or 0)
    good, bad = (beta, alpha) if options["lower_is_better"] else (alpha, beta)
    if options["remaining"] is None:
        bounds = bernoulli_bounds(good, bad, _binary_discount(options))
    elif options["bounds"]:
        raise ValueError("--bounds needs a discount. Remove it, or --remaining.")
    else:
        bounds = (bernoulli_finite_index(good, bad, options["remaining"]),) * 2
    shown = [_shown(bound, options, 1.0) for bound in bounds]
    bonus = _shown(bounds[0] - good / (good + bad), options, 0.0)
    figures = {"index": shown[0], "mean": alpha / (alpha + beta), "bonus": bonus}
    if options["bounds"]:
        figures |= {"lower": min(shown), "upper": max(shown)}
    # Bounds lie closer together than six places show.
    return _one_index(figures, ".8f" if options["bounds"] else ".6f", options)


def table(options: Json) -> Answer:
    most, prior = options["table"], (options["alpha"] or 1.0, options["beta"] or 1.0)
    if options["lower_is_better"]:
        indices = bernoulli_table(most, most, _binary_discount(options), *prior[::-1]).T
    else:
        indices = bernoulli_table(most, most, _binary_discount(options), *prior)
    rows = [[_shown(index, options, 1.0) for index in row] for row in indices.tolist()]
    lines = [["losses \\ wins", *map(str, range(most + 1))]]
    lines += [[str(lost), *(f"{row[lost]:.4f}" for row in rows)] for lost in range(most + 1)]
    title = f"Discount {options['discount']}, prior Beta({prior[0]:g}, {prior[1]:g})"
    return Answer({"table": rows, **_time(options)}, f"{title}\n{_columns(lines)}")


def numeric(options: Json) -> Answer:
    n, mean = options["n"], options["mean"] or 0.0
    if n is None:
        raise ValueError("A numeric arm needs --n, its number of observations.")
    dof = options["dof"] or (max(n - 1, 0) if options["unknown_variance"] else math.inf)
    if options["remaining"] is None:
        standard = normal_unknown_variance_index(n, _discount(options), dof)
    else:
        standard = normal_finite_index(n, options["remaining"], dof)
    if math.isinf(standard):
        raise ValueError("The index is infinite until --n is above 2, or --dof above 1.")
    bonus = (options["sd"] or 1.0) * standard
    index = _shown((-mean if options["lower_is_better"] else mean) + bonus, options, 0.0)
    figures = {"index": index, "mean": mean, "bonus": _shown(bonus, options, 0.0)}
    # Enough digits to show five of the bonus, however large the mean beside it.
    digits = math.log10(max(abs(mean) / bonus, 1.0)) if bonus else 0
    return _one_index(figures, f".{5 + math.ceil(min(digits, 10))}g", options)


def project(options: Json) -> Answer:
    path = options["project"]
    stages = validate(ArmDesign, {"key": "project"} | read_json(path), f"{path}: ").stages
    if stages is None:
        raise ValueError(f'{path} needs "stages": a list of the project\'s steps.')
    indices = project_indices(stages, options["discount"]).tolist()
    pairs = [(stage.key, index) for stage, index in zip(stages, indices, strict=True)]
    rows = [{"key": key, "index": index} for key, index in pairs]
    lines = [["stage", "index"], *([printable(key), f"{index:.6f}"] for key, index in pairs)]
    figures = {"index": indices[0], "stages": rows, **_time(options)}
    return Answer(figures, f"Discount {options['discount']}\n{_columns(lines)}")


def _discount(options: Json) -> float:
    """The discount from one pull to the next."""
    return math.pow(options["discount"], options["effort"] or 1.0)


def _binary_discount(options: Json) -> float:
    if options["effort"] and _discount(options) > MAX_DISCOUNT:
        raise ValueError(
            f"--discount to the power of --effort must be at most {MAX_DISCOUNT}. Lower the "
            "discount, or raise the effort."
        )
    return _discount(options)


def _scale(options: Json) -> float:
    """(1 − γ) / (1 − γ^d), from per pull to per unit of effort; 1 / d without a discount."""
    if options["remaining"] is not None:
        return float(1 / (options["effort"] or 1.0))
    if options["effort"] is None or options["discount"] == 0:
        return 1.0
    rate = math.log(options["discount"])
    return math.expm1(rate) / math.expm1(rate * options["effort"])


def _shown(index: float, options: Json, worst: float) -> float:
    """From higher is better, per pull, to the outcome's own scale, per unit of effort."""
    scaled = index * _scale(options)
    if not math.isfinite(scaled):
        raise ValueError("The index is too large to hold. Use a larger unit.")
    return worst - scaled if options["lower_is_better"] else scaled


def _time(options: Json) -> Json:
    names = ("discount", "remaining", "effort")
    return {name: options[name] for name in names if options[name] is not None}


def _one_index(figures: dict[str, float], style: str, options: Json) -> Answer:
    shown = {name: format(value, style) for name, value in figures.items()} | _time(options)
    text = "\n".join(f"{name:<10}{value}" for name, value in shown.items())
    return Answer(figures | _time(options), text)


def _columns(lines: list[list[str]]) -> str:
    """Never wrapped or cut to the terminal's width, so that a wide table survives a pipe."""
    first, *rest = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([line[0].ljust(first), *map(str.rjust, line[1:], rest)]) for line in lines
    )
