"""Every policy that a design can name."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from allocation.policies.contract import Policy
from allocation.policies.epsilon_greedy import EpsilonGreedy

POLICIES: list[type[Policy]] = [
    EpsilonGreedy,
]

if TYPE_CHECKING:
    AnyPolicy = Policy
else:
    AnyPolicy = Annotated[reduce(operator.or_, POLICIES), Field(discriminator="name")]
