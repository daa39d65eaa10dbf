"""Which staged project the Gittins policy funds."""

import pytest
from pydantic import ValidationError

from allocation.engine import Closed
from tests.allocation.engines import allocate, chances, make_engine

STAGED = {"type": "staged"}
DEFAULT = {"name": "gittins"}


def paying(reward):
    return {"stages": [{"key": "only", "reward": reward}]}


def test_without_a_discount_the_index_is_expected_reward_over_expected_effort():
    stages = [
        {"key": "try", "reward": -1, "next": {"try": 0.5, "sell": 0.25}},
        {"key": "sell", "reward": 40, "effort": 4},
    ]
    [view] = make_engine(DEFAULT, [{"stages": stages}], outcome=STAGED).describe()
    assert view.index == pytest.approx((2 * -1 + 0.5 * 40) / (2 * 1 + 0.5 * 4))


def test_a_batch_takes_the_best_and_shares_the_rest_among_ties():
    engine = make_engine(DEFAULT, [paying(r) for r in (2, 5, 2, 1, 2, 2)], outcome=STAGED)
    assert (3 * engine.shares(3)).tolist() == pytest.approx([0.5, 1, 0.5, 0, 0.5, 0.5])


def test_an_index_of_exactly_nothing_is_not_funded():
    engine = make_engine(DEFAULT, [paying(0), paying(1), {"known_value": -3}], outcome=STAGED)
    assert allocate(engine) == [1]
    with pytest.raises(Closed) as closed:
        engine.decide()
    assert (closed.value.code, chances(engine)) == ("nothing_worth_funding", [0, 0, 0])


def test_a_sure_thing_is_judged_by_its_effort_and_only_while_it_is_on_offer():
    def funded(**offer):
        arms = [paying(5), {"known_value": 8} | offer]
        return chances(make_engine(DEFAULT, arms, outcome=STAGED))[0]

    assert (funded(), funded(effort=2), funded(retired=True)) == (0, 1, 1)


def test_ten_thousand_projects_are_funded_in_one_batch():
    engine = make_engine(DEFAULT, [paying(1 + n) for n in range(10_000)], outcome=STAGED)
    assert sorted(allocate(engine, 9000)) == list(range(1000, 10_000))


@pytest.mark.parametrize("setting", [{"learn_prior": True}, {"forgetting": {"mode": "window"}}])
def test_a_setting_that_means_nothing_for_projects_is_refused(setting):
    with pytest.raises(ValidationError, match="Remove it"):
        make_engine(DEFAULT | setting, [paying(1)], outcome=STAGED)
