"""Each arm's outcomes in a file, for a simulation to draw from."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from typing import IO, Literal

import numpy as np
from numpy.typing import NDArray

from trials.files.options import DEFAULTS, Options, Progress
from trials.files.outcomes import Expected, OutcomeFile
from trials.files.problems import listing, refuse


def read_samples(
    file: IO[bytes] | str,
    arm_column: str | None = None,
    outcome_column: str | None = None,
    *,
    kind: Literal["binary", "numeric"],
    arms: Sequence[str] = (),
    options: Options = DEFAULTS,
    progress: Progress | None = None,
) -> dict[str, NDArray[np.float64]]:
    """Observed outcomes by arm, in the file's order. Names that fit `arms` take their spelling."""
    columns = {"arm": arm_column, "outcome": outcome_column}
    columns |= dict.fromkeys(("allocation", "subject", "date"), "")
    expected = Expected(kind, arms, new_arms=True)
    found: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for row in OutcomeFile(file, expected, columns, options, progress):
        values = found[str(row.arm)]
        if row.status == "observed" and isinstance(row.value, float):
            values.append(row.value)
    if empty := [arm for arm, values in found.items() if not values]:
        refuse(f"There is no outcome to draw for {listing(empty)}. Add one, or delete those rows.")
    return {arm: np.array(values) for arm, values in found.items()}
