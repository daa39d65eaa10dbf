"""Random numbers that a client cannot predict and a verifier can repeat.

SipHash-2-4 of (sequence number, stream), keyed by the trial's secret, seeds a SplitMix64 generator
for that one decision. What a decision's draws reveal says nothing about any other's.
"""

import hashlib
import math
from typing import Any, TypeAlias

import numpy as np

from allocation.compiled import kernel
from allocation.records import Trial

Word: TypeAlias = Any  # numpy.uint64
U = np.uint64

# Streams: the allocation itself, a policy's own simulations, and from there on, blocks' sizes.
DRAW, POLICY, BLOCK = range(3)


def secret_key(seed: bytes) -> tuple[int, int]:
    """`trial.key0` and `trial.key1` for a seed."""
    digest = hashlib.sha256(seed).digest()
    return int.from_bytes(digest[:8], "little"), int.from_bytes(digest[8:16], "little")


@kernel
def _rotate(word: Word, bits: Word) -> Word:
    return word << bits | word >> (U(64) - bits)


@kernel
def siphash(key0: Word, key1: Word, first: Word, second: Word) -> Word:
    """SipHash-2-4 of a 16-byte message, given as two little-endian words."""
    a, b = key0 ^ U(0x736F6D6570736575), key1 ^ U(0x646F72616E646F6D)
    c, d = key0 ^ U(0x6C7967656E657261), key1 ^ U(0x7465646279746573)
    words = (first, second, U(16 << 56), U(0))
    for step in range(4):
        d ^= words[step]
        c ^= U(0xFF if step == 3 else 0)
        for _ in range(4 if step == 3 else 2):
            a, c = a + b, c + d
            b, d = _rotate(b, U(13)) ^ a, _rotate(d, U(16)) ^ c
            a, c = _rotate(a, U(32)) + d, c + b
            b, d = _rotate(b, U(17)) ^ c, _rotate(d, U(21)) ^ a
            c = _rotate(c, U(32))
        a ^= words[step]
    return a ^ b ^ c ^ d


@kernel
def start_stream(trial: Trial, stream: int) -> None:
    """Point the generator at the start of one of the next decision's streams."""
    trial.random = siphash(trial.key0, trial.key1, U(trial.sequence + 1), U(stream))


@kernel
def uniform(trial: Trial) -> float:
    """Uniform on the open interval from 0 to 1."""
    trial.random += U(0x9E3779B97F4A7C15)
    word = trial.random
    word = (word ^ word >> U(30)) * U(0xBF58476D1CE4E5B9)
    word = (word ^ word >> U(27)) * U(0x94D049BB133111EB)
    return (float(np.int64((word ^ word >> U(31)) >> U(12))) + 0.5) * 2.0**-52


@kernel
def normal_pair(trial: Trial) -> tuple[float, float]:
    """Two independent standard normals, by the polar method."""
    while True:
        x, y = 2 * uniform(trial) - 1, 2 * uniform(trial) - 1
        radius = x * x + y * y
        if radius < 1:
            scale = math.sqrt(-2 * math.log(radius) / radius)
            return x * scale, y * scale


@kernel
def _gamma(trial: Trial, shape: float, normal: float) -> float:
    """Gamma(shape ≥ 1), by rejection from a cubed normal, of which the first is supplied."""
    centre = shape - 1 / 3
    spread = 1 / math.sqrt(9 * centre)
    while True:
        cube, square, level = (1 + spread * normal) ** 3, normal * normal, uniform(trial)
        if cube > 0 and (
            level < 1 - 0.0331 * square * square
            or math.log(level) < square / 2 + centre * (1 - cube + math.log(cube))
        ):
            return centre * cube
        normal = normal_pair(trial)[0]


@kernel
def beta_log_odds(trial: Trial, alpha: float, beta: float) -> float:
    """ln(p / (1 − p)) for p drawn from Beta(alpha, beta). Unlike p, it never rounds to an end."""
    first, second = normal_pair(trial)
    wins = _gamma(trial, alpha + (alpha < 1), first)
    log_odds = math.log(wins / _gamma(trial, beta + (beta < 1), second))
    # Gamma(a) is Gamma(a + 1) × U^(1/a).
    if alpha < 1:
        log_odds += math.log(uniform(trial)) / alpha
    if beta < 1:
        log_odds -= math.log(uniform(trial)) / beta
    return log_odds
