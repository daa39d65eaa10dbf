"""The Celery app."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "nextarm.settings")

app = Celery("nextarm", include=["trials.background.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# Threads other than this one look the app up as the default.
app.set_default()


@app.on_after_finalize.connect
def schedule(sender: Celery, **_: object) -> None:
    from trials.background import tasks

    for task, seconds in ((tasks.sweep, tasks.SWEEP_SECONDS), (tasks.tidy, tasks.TIDY_SECONDS)):
        # They expire, so that a worker which returns after a night away does not do them all.
        sender.add_periodic_task(seconds, task.s(), expires=5 * seconds)
