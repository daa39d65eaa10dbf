from typing import Any

from nextarm.celery import app
from nextarm.management.commands.worker import require_broker
from trials.management.base import DatabaseCommand


class Command(DatabaseCommand):
    help = "Run Celery's beat, which has the workers look for left-over work. Run just one."

    def handle(self, *args: Any, **options: Any) -> None:
        require_broker()
        # This scheduler keeps no file: there is nothing in the schedule worth remembering.
        app.start(["beat", "--scheduler=celery.beat:Scheduler"])
