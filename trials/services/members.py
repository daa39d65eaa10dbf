"""Combinations that callers name: those gathered elsewhere, and those given by hand."""

from allocation.combinations.codes import code_of
from allocation.combinations.factors import Combination
from allocation.design import Design
from trials.problems import Problem, invalid


def read_combination(design: Design, given: Combination | None, *, allowed: bool = False) -> str:
    """Its code, or "" in a trial of arms. What was gathered elsewhere need not keep the rules."""
    space = design.space
    if space is None:
        if given is not None:
            raise invalid("combination", "This trial has arms, not factors. Name an arm.")
        return ""
    if given is None:
        raise invalid("arm", 'This trial has factors. Give a "combination" in place of an arm.')
    try:
        return code_of(space.read_allowed(given) if allowed else space.read(given))
    except ValueError as error:
        raise invalid("combination", str(error)) from None


def another_combination() -> Problem:
    detail = "This subject was given another combination."
    return Problem(409, "subject_has_another_arm", detail, "combination")


def require_arms(design: Design, what: str) -> None:
    if design.space:
        detail = f"{what} is for trials of arms. For combinations, see generations and learned."
        raise Problem(409, "not_for_combinations", detail)
