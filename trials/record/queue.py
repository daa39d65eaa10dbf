"""Each trial's queue in this process, so that requests which come together share a commit.

A request that finds the queue idle commits for itself. If others have come meanwhile, it leaves
them to a thread that commits group after group, until the rush is over.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from weakref import WeakValueDictionary

from django.db import connection

from trials.problems import Problem
from trials.record.group import Done, Request, commit

# Behind a commit that has taken this long, such as a large import's, only so many requests wait.
# The server's other threads stay free for other trials.
_STUCK_AFTER = 1.0
_MOST_BEHIND_A_STUCK_COMMIT = 32

# A commit costs several requests' work, so it pays to let those just answered come back first.
_WAIT_FOR_COMPANY = 0.003
_RUSH_IS_OVER_AFTER = 0.1
_COMMITS_ON_ONE_CONNECTION = 16


class _Queue:
    def __init__(self, slug: str) -> None:
        self._slug = slug
        # Each request's lock is released when it has its result.
        self._waiting: dict[Request, threading.Lock] = {}
        self._gathered = self._expected = 0
        self._busy_since: float | None = None
        self._changed = threading.Condition(threading.Lock())

    def see_through(self, request: Request) -> None:
        answered = threading.Lock()
        answered.acquire()
        with self._changed:
            self._waiting[request] = answered
            if len(self._waiting) == self._expected:
                self._changed.notify()
        while request.result is None:
            if self._takes_turn(request):
                with self._idle_if_it_fails():
                    self._commit()
                    if not self._rests():
                        threading.Thread(
                            target=self._serve_the_rush, name="rush", daemon=True
                        ).start()
            else:
                # Back to the pool, or those who wait could leave none for the one who commits.
                connection.close_if_unusable_or_obsolete()
                answered.acquire(timeout=_STUCK_AFTER)

    def _takes_turn(self, request: Request) -> bool:
        """If the queue is idle. Raises if it is stuck, and the request far back."""
        with self._changed:
            if self._busy_since is None:
                self._busy_since = time.monotonic()
                return True
            safe = max(self._gathered, _MOST_BEHIND_A_STUCK_COMMIT)
            is_stuck = time.monotonic() - self._busy_since > _STUCK_AFTER
            if is_stuck and request in list(self._waiting)[safe:]:
                del self._waiting[request]
                detail = "This trial is busy. Send the request again shortly."
                raise Problem(503, "overloaded", detail)
            return False

    def _serve_the_rush(self) -> None:
        with self._idle_if_it_fails():
            for turn in count(1):
                if not self._wait_for(self._expected, _WAIT_FOR_COMPANY):
                    connection.close_if_unusable_or_obsolete()
                    if not self._wait_for(1, _RUSH_IS_OVER_AFTER) and self._rests():
                        break
                self._commit()
                # Back to the pool now and then, so that busy trials cannot keep it all.
                if connection.errors_occurred or turn % _COMMITS_ON_ONE_CONNECTION == 0:
                    connection.close_if_unusable_or_obsolete()
        connection.close()

    def _wait_for(self, requests: int, seconds: float) -> bool:
        """Whether any is waiting by then."""
        with self._changed:
            self._expected = requests
            self._changed.wait_for(lambda: len(self._waiting) >= requests, seconds)
            self._busy_since = time.monotonic()
            return bool(self._waiting)

    def _commit(self) -> None:
        commit(self._slug, self._gather)
        with self._changed:
            self._gathered, self._expected = 0, len(self._waiting)
            for request in [each for each in self._waiting if each.result is not None]:
                self._waiting.pop(request).release()

    def _gather(self) -> list[Request]:
        with self._changed:
            self._gathered = len(self._waiting)
            return list(self._waiting)

    def _rests(self) -> bool:
        """Become idle, unless a request is waiting."""
        with self._changed:
            if not self._waiting:
                self._busy_since = None
            return not self._waiting

    @contextmanager
    def _idle_if_it_fails(self) -> Iterator[None]:
        """Then a waiting request takes over."""
        try:
            yield
        except BaseException:
            self._busy_since = None
            raise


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
