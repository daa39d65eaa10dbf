"""The sample trials, and the made-up worlds that their outcomes come from."""

import math
import random
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from allocation.design import ArmDesign

Data = dict[str, Any]


class Sample(NamedTuple):
    design: Data
    subject: str  # what its subjects are called
    batch: int
    every: int  # ticks between two batches
    head_start: int  # batches that are made before the server starts
    outcome: Callable[[Any, str | None, int], object]  # of an arm or levels, a stage, a sequence


def _trait(arm: ArmDesign) -> float:
    """From 0 to 1, and fixed by the key, so that arms which a visitor adds have one too."""
    return random.Random(arm.key).random()


def _hit(arm: ArmDesign, stage: str | None, sequence: int) -> object:
    return random.random() < 0.1 + 0.5 * _trait(arm)


def _rating(arm: ArmDesign, stage: str | None, sequence: int) -> object:
    return round(min(max(random.gauss(5.5 + 2.5 * _trait(arm), 1.5), 0), 10))


def _click(arm: ArmDesign, stage: str | None, sequence: int) -> object:
    return random.random() < 0.12 + 0.07 * math.sin(sequence / 600 + math.tau * _trait(arm))


def _next_stage(arm: ArmDesign, stage: str | None, sequence: int) -> object:
    for each in arm.stages or ():
        if each.key == stage:
            return random.choices([*each.next, "end"], [*each.next.values(), each.end_probability])[
                0
            ]
    return "end"


def _day(plan: dict[str, str], stage: str | None, sequence: int) -> object:
    """Slot by slot: each activity has its best hour, and palls as the day goes on."""
    had: Counter[str] = Counter()
    scores = []
    for at, activity in enumerate(plan.values()):
        suits = math.cos(math.tau * (at / len(plan) - random.Random(activity).random()))
        score = random.gauss(0.65 + 0.3 * suits - 0.05 * had[activity], 0.1)
        scores.append(round(min(max(score, 0), 1), 2))
        had[activity] += 1
    return scores


def project(number: int) -> Data:
    draw = random.Random(number)
    kinds = ["Antiviral", "Vaccine", "Painkiller", "Antibiotic", "Inhaler", "Statin", "Antifungal"]

    def step(key: str, cost: int, effort: int, following: str) -> Data:
        chances = {following: round(draw.uniform(0.35, 0.7), 2), key: 0.2}
        return {"key": key, "reward": -cost, "effort": effort, "next": chances}

    stages = [
        step("screening", 1, 1, "preclinical"),
        step("preclinical", 4, 2, "clinical trial"),
        step("clinical trial", 15, 4, "launch"),
        {"key": "launch", "reward": draw.randrange(60, 240, 10), "effort": 8},
    ]
    return {"key": f"{kinds[number % len(kinds)]} {number + 1}", "stages": stages}


def _arms(names: str) -> list[Data]:
    return [{"key": name} for name in names.split(", ")]


SAMPLES = [
    Sample(
        {
            "slug": "good-day",
            "name": "A good day",
            "outcome": {"type": "numeric", "min": 0, "max": 1},
            "policy": {"name": "genetic", "population": 12},
            "horizon": 600,
            "schedule": {
                "slots": [f"{hour:02}:00" for hour in range(7, 23)],
                "activities": ["Work", "Exercise", "Reading", "Friends", "Chores", "Music"],
            },
            "fixed": {"09:00": "Work", "10:00": "Work"},
        },
        subject="day",
        batch=2,
        every=4,
        head_start=27,
        outcome=_day,
    ),
    Sample(
        {
            "slug": "web-test",
            "name": "Sign-up button, with drifting tastes",
            "policy": {"name": "thompson", "forgetting": {"mode": "exponential", "weight": 0.998}},
            "arms": _arms("Start free, Try it now, Create account, Get started"),
        },
        subject="visitor",
        batch=20,
        every=2,
        head_start=100,
        outcome=_click,
    ),
    Sample(
        {
            "slug": "portfolio",
            "name": "Research portfolio",
            "outcome": {"type": "staged"},
            "policy": {"name": "gittins", "discount": 0.97},
            "arms": [*map(project, range(12)), {"key": "Licence fees", "known_value": 1.5}],
        },
        subject="round",
        batch=1,
        every=5,
        head_start=12,
        outcome=_next_stage,
    ),
    Sample(
        {
            "slug": "restaurants",
            "name": "Where to have dinner",
            "outcome": {"type": "numeric", "min": 0, "max": 10},
            "horizon": 1000,
            "arms": _arms(
                "Trattoria, Noodle bar, Taqueria, Curry house, Bistro, Sushi counter, "
                "Meze place, Burger van, Dumpling shop, Pizzeria, Tapas bar, The pub"
            ),
        },
        subject="evening",
        batch=1,
        every=3,
        head_start=80,
        outcome=_rating,
    ),
    Sample(
        {
            "slug": "drug-screen",
            "name": "Kinase inhibitor screen",
            "horizon": 4800,
            "arms": _arms("KI-104, KI-117, KI-152, KI-208, KI-231, KI-340"),
        },
        subject="well",
        batch=4,
        every=3,
        head_start=60,
        outcome=_hit,
    ),
]
