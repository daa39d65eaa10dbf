"""The thread in each server process that hands work to Celery or, without Redis, to threads.

Requests only ring the alarm, so a broker that is down or hung delays none of them.
"""

import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.db import close_old_connections

from trials.background import alarm, tasks
from trials.models import Preparation

_PAUSE = 0.5
_THREADS = 4

logger = logging.getLogger(__name__)
_local_work: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()


def start() -> None:
    if settings.REDIS_URL:
        _repeat(partial(_answer_alarm, tasks.send_to_celery), _PAUSE)
        return
    _repeat(partial(_answer_alarm, _send_to_thread), _PAUSE)
    _repeat(partial(tasks.catch_up, _send_to_thread), tasks.SWEEP_SECONDS)
    _repeat(tasks.tidy.run, tasks.TIDY_SECONDS)
    for _ in range(_THREADS):
        _repeat(lambda: _local_work.get()(), 0)


def _answer_alarm(send: tasks.Send) -> None:
    if slugs := alarm.wait(60):
        tasks.send_waiting(send, Preparation.objects.filter(trial__slug__in=slugs))


def _send_to_thread(task: Any, *arguments: str) -> None:
    _local_work.put(partial(task.run, *arguments))


def _repeat(work: Callable[[], None], pause: float) -> None:
    def loop() -> None:
        while True:
            try:
                work()
            except Exception:
                logger.warning("Background work is put off", exc_info=True)
                time.sleep(2)
            close_old_connections()
            time.sleep(pause)

    # A daemon, since whatever it leaves undone is found in the database at the next start.
    threading.Thread(target=loop, daemon=True).start()
