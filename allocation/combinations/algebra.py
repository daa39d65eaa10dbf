"""Linear algebra in a fixed order of operations.

BLAS rounds by machine and by thread count, and LAPACK's threaded inverse overflows the stack of a
server's request thread.
"""

import numpy as np

from allocation.compiled import kernel
from allocation.records import Floats


@kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for at in range(len(first)):
        total += first[at] * second[at]
    return total


@kernel
def add_multiple(total: Floats, factor: float, row: Floats) -> None:
    for at in range(len(total)):
        total[at] += factor * row[at]


@kernel
def times(matrix: Floats, vector: Floats) -> Floats:
    product = np.empty(len(matrix))
    for row in range(len(matrix)):
        product[row] = dot(matrix[row], vector)
    return product


@kernel
def quadratic_forms(rows: Floats, matrix: Floats) -> Floats:
    """r · matrix · r for each row r, for a symmetric matrix, of which it reads one triangle."""
    forms = np.empty(len(rows))
    for at in range(len(rows)):
        row, half = rows[at], np.zeros(len(matrix))
        for column in range(len(matrix)):
            half[column] += 0.5 * row[column] * matrix[column, column]
            add_multiple(half[:column], row[column], matrix[column])
        forms[at] = 2 * dot(row, half)
    return forms


@kernel
def inverse(matrix: Floats) -> Floats:
    """By Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix."""
    result = matrix.copy()
    for step in range(len(result)):
        pivot = result[step].copy()
        scale, pivot[step] = 1 / pivot[step], 1.0
        for row in range(len(result)):
            factor, result[row, step] = -result[row, step] * scale, 0.0
            add_multiple(result[row], factor, pivot)
        for column in range(len(result)):
            result[step, column] = pivot[column] * scale
    return result
