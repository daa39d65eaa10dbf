"""How a request wakes the dispatcher without ever waiting for it, or for the broker."""

import threading

_changed: set[str] = set()
_rung = threading.Condition()


def ring(slug: str) -> None:
    """Say that the trial has changed."""
    with _rung:
        if slug not in _changed:
            _changed.add(slug)
            _rung.notify()


def wait(seconds: float) -> set[str]:
    """The trials that have changed since the last call."""
    with _rung:
        _rung.wait_for(lambda: _changed, seconds)
        slugs = set(_changed)
        _changed.clear()
        return slugs
