"""A heap of the open arms by `score`, so that a place in a large batch costs log(arms)."""

import numpy as np

from allocation.compiled import kernel, lean_kernel
from allocation.records import Arms, Ints


@kernel
def rank_open(arms: Arms) -> Ints:
    """The open arms' numbers, each scoring at least as much as those at 2i + 1 and 2i + 2."""
    heap, size = np.empty(len(arms), np.int64), 0
    for number in range(len(arms)):
        heap[size] = number
        size += arms[number].open
    heap = heap[:size]
    for place in range(size // 2 - 1, -1, -1):
        sink(arms, heap, place)
    return heap


@lean_kernel
def sink(arms: Arms, heap: Ints, place: int) -> None:
    """Restore the heap below `place`, after that arm's score has changed."""
    number = heap[place]
    child = 2 * place + 1
    while child < len(heap):
        if child + 1 < len(heap) and arms[heap[child + 1]].score > arms[heap[child]].score:
            child += 1
        if arms[heap[child]].score <= arms[number].score:
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = number


@lean_kernel
def find_leaders(arms: Arms, heap: Ints, leaders: Ints) -> int:
    """List the places in the heap that tie for the top score, in rising order; return how many."""
    top = arms[heap[0]].score
    leaders[0], looked, tied = 0, 0, 1
    while looked < tied:
        for child in range(2 * leaders[looked] + 1, min(2 * leaders[looked] + 3, len(heap))):
            if arms[heap[child]].score == top:
                leaders[tied] = child
                tied += 1
        looked += 1
    return tied
