from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from nextarm.celery import app
from nextarm.startup import compile_once, warm_up
from trials.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Run a Celery worker, which prepares indices, closes windows and does long jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--threads", type=int, default=6)

    def handle(self, *args: Any, **options: Any) -> None:
        require_broker()
        compile_once(self.stdout.write)
        warm_up()
        # Threads, not processes: the kernels release the GIL, and are loaded only once.
        pool = ["--pool=threads", f"--concurrency={options['threads']}", "--prefetch-multiplier=1"]
        app.worker_main(["worker", *pool, "--without-gossip", "--without-mingle"])


def require_broker() -> None:
    if not settings.REDIS_URL:
        raise CommandError("Set REDIS_URL. Without it, `nextarm serve` does this work itself.")
    connection.close()
