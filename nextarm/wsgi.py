"""The WSGI application of a server process, with its background dispatcher."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "nextarm.settings")
django.setup(set_prefix=False)

from nextarm import celery, startup, urls  # noqa: E402, F401
from nextarm.handler import Handler  # noqa: E402
from trials.background import dispatcher  # noqa: E402

application = Handler()
startup.warm_up()
dispatcher.start()
