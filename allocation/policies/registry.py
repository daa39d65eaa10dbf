"""Every policy that a design can name."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from allocation.combinations.policy import Genetic
from allocation.policies.contract import Policy
from allocation.policies.epsilon_greedy import EpsilonGreedy
from allocation.policies.explore_then_commit import ExploreThenCommit
from allocation.policies.fixed import Fixed
from allocation.policies.forward_gittins import ForwardGittins
from allocation.policies.gittins import Gittins
from allocation.policies.holland import Holland
from allocation.policies.thompson import Thompson
from allocation.policies.ucb import UCB
from allocation.policies.win_stay import WinStay

# Those that choose among arms.
POLICIES: list[type[Policy]] = [
    Gittins,
    ForwardGittins,
    EpsilonGreedy,
    Thompson,
    UCB,
    ExploreThenCommit,
    Holland,
    WinStay,
    Fixed,
]


def policy_name(policy: type[Policy]) -> str:
    """What a design calls it."""
    return str(policy.model_json_schema()["properties"]["name"]["const"])


if TYPE_CHECKING:
    AnyPolicy = Policy
else:
    AnyPolicy = Annotated[reduce(operator.or_, POLICIES) | Genetic, Field(discriminator="name")]
