"""What a person can say about a file whose contents leave a doubt."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Literal

# Called now and then with the rows read so far and the share of the file that they are, 0 to 1.
Progress = Callable[[int, float], None]


@dataclass(frozen=True)
class Options:
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: str | None = None
    timezone: tzinfo = UTC  # of dates and times that name none


DEFAULTS = Options()
