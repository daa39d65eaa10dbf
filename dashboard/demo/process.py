"""The process that keeps the samples moving. It is spawned, so Django has yet to be set up."""

import itertools
import logging
import multiprocessing
import signal
from multiprocessing.synchronize import Event

import django
from django.db import OperationalError

_TICK_SECONDS = 1

logger = logging.getLogger(__name__)


def keep_moving(ready: Event) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    django.setup()
    from dashboard.demo import mover

    mover.create_missing()
    ready.set()
    server = multiprocessing.parent_process()
    assert server is not None
    for tick in itertools.count():
        server.join(_TICK_SECONDS)
        if not server.is_alive():
            return
        try:
            mover.move(tick)
        except OperationalError as error:
            logger.warning("The samples missed a step: %s", error)
