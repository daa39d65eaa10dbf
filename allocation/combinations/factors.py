"""How a design names its factors, and the rules that combinations must keep."""

from typing import Annotated

from pydantic import Field

from allocation.fields import Key, Number, Strict

MOST_FACTORS = 400
MOST_LEVELS = 10_000  # of all factors together
MOST_RULES = 10_000

Level = Key | Annotated[int, Field(ge=-(2**53), le=2**53)] | Number
Combination = dict[Key, Level]
Factors = Annotated[dict[Key, list[Level]], Field(max_length=MOST_FACTORS)]
Forbidden = Annotated[list[Combination], Field(max_length=MOST_RULES)]


class Schedule(Strict):
    """Factors that all have the same levels, and follow one another in time."""

    slots: (
        Annotated[int, Field(ge=1, le=MOST_FACTORS)]
        | Annotated[list[Key], Field(min_length=1, max_length=MOST_FACTORS)]
    ) = Field(description='How many slots there are (they are named "1", "2", …), or their names.')
    activities: list[Key] = Field(
        max_length=MOST_LEVELS, description="What a slot can be given to."
    )

    @property
    def slot_names(self) -> list[str]:
        if isinstance(self.slots, int):
            return [str(number + 1) for number in range(self.slots)]
        return self.slots


def level_text(level: object) -> str:
    """A level as it is typed in a file or a schema, where 20, 20.0 and "20" are one level."""
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)
