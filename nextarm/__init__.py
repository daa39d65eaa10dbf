"""The Django project: settings, URLs, the WSGI and Celery apps, and the `nextarm` command."""
