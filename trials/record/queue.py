"""Each trial's queue in this process. Whoever finds it idle commits for all who are waiting."""

import threading
from weakref import WeakValueDictionary

from trials.record.group import Done, Request, commit


class _Queue:
    def __init__(self, slug: str) -> None:
        self._slug = slug
        self._waiting: list[Request] = []
        self._busy = False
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
                    self._busy = False
                    self._changed.notify_all()

    def _becomes_leader(self, request: Request) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: request.result is not None or not self._busy)
            if request.result is None:
                self._busy = True
            return request.result is None

    def _gather(self) -> list[Request]:
        with self._changed:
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
