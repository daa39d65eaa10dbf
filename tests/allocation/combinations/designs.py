import numpy as np

from allocation.combinations.codes import members_of
from allocation.combinations.population import Member, Population, Score
from allocation.design import Design

REACTION = {"ligand": ["A", "B", "C", "D"], "base": ["KOH", "CsF", "TEA"], "heat": [20, 60.5]}
DAY = {"slots": 32, "activities": list("ABCDEFGH")}


def design_of(policy=None, **body):
    space = {} if {"factors", "schedule"} & set(body) else {"factors": REACTION}
    return Design.model_validate(space | body | {"policy": {"name": "genetic"} | (policy or {})})


def population_of(policy=None, seed=b"seed", **body):
    return Population(design_of(policy, **body), seed)


def record(population, codes, scores):
    first, members = population.sequence + 1, [Member(code) for code in codes]
    population.enrol(members)
    population.score(map(Score, range(first, first + len(codes)), members, scores))


def hand_out(population, count, score=None):
    """The genes of the next members. They are scored at once, if there is a way to."""
    first, members = population.sequence + 1, population.next_members(count)
    population.enrol(members)
    genes = members_of([each.combination for each in members], len(population.space.names))
    if score:
        scores = np.asarray(score(genes), float).tolist()
        population.score(map(Score, range(first, first + count), members, scores))
    return genes
