"""A combination as the record keeps it: the numbers of its levels, such as "3 0 7"."""

from collections.abc import Iterable, Sequence

import numpy as np

from allocation.combinations.space import Genes


def code_of(genes: Iterable[int]) -> str:
    return " ".join(map(str, genes))


def codes_of(members: Genes) -> list[str]:
    return [code_of(genes) for genes in members.tolist()]


def genes_of(code: str) -> list[int]:
    return list(map(int, code.split()))


def members_of(codes: Sequence[str], factors: int) -> Genes:
    return np.array([genes_of(code) for code in codes], np.int16).reshape(len(codes), factors)
