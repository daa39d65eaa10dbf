"""Work off the request's path: by Celery where there is Redis, otherwise by threads."""
