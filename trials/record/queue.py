"""Each trial's queue in this process. Whoever finds it idle commits for all who are waiting."""

import threading
import time
from weakref import WeakValueDictionary

from trials.problems import Problem
from trials.record.group import Done, Request, commit

# Behind a commit that has taken this long, such as a large import's, only so many requests wait.
# The server's other threads stay free for other trials.
_STUCK_AFTER = 1.0
_MOST_BEHIND_A_STUCK_COMMIT = 32


class _Queue:
    def __init__(self, slug: str) -> None:
        self._slug = slug
        self._waiting: list[Request] = []
        self._gathered = 0
        self._busy_since: float | None = None
        self._changed = threading.Condition(threading.Lock())

    def see_through(self, request: Request) -> None:
        with self._changed:
            self._waiting.append(request)
        while self._becomes_leader(request):
            try:
                commit(self._slug, self._gather)
            finally:
                with self._changed:
                    self._waiting = [each for each in self._waiting if each.result is None]
                    self._gathered, self._busy_since = 0, None
                    self._changed.notify_all()

    def _becomes_leader(self, request: Request) -> bool:
        with self._changed:
            while request.result is None:
                if self._busy_since is None:
                    self._busy_since = time.monotonic()
                    return True
                if time.monotonic() - self._busy_since > _STUCK_AFTER:
                    self._shed_if_far_back(request)
                self._changed.wait(_STUCK_AFTER)
            return False

    def _shed_if_far_back(self, request: Request) -> None:
        if self._waiting.index(request) >= max(self._gathered, _MOST_BEHIND_A_STUCK_COMMIT):
            self._waiting.remove(request)
            raise Problem(503, "overloaded", "This trial is busy. Send the request again shortly.")

    def _gather(self) -> list[Request]:
        with self._changed:
            self._gathered = len(self._waiting)
            return list(self._waiting)


_queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()
_guard = threading.Lock()


def submit(slug: str, request: Request) -> Done:
    """Run the request's action under the trial's lock, and return once it is on disk."""
    with _guard:
        queue = _queues.get(slug) or _queues.setdefault(slug, _Queue(slug))
    queue.see_through(request)
    if isinstance(request.result, Done):
        return request.result
    assert request.result is not None
    raise request.result
