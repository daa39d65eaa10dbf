"""No middleware, no keys, and a connection kept by each thread. Run it to make its tables."""

import os

import environ
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES={
        "default": environ.Env.db_url_config(os.environ["DATABASE_URL"]) | {"CONN_MAX_AGE": None}
    },
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=["benchmarks.baseline_site"],
    REST_FRAMEWORK={"DEFAULT_AUTHENTICATION_CLASSES": [], "UNAUTHENTICATED_USER": None},
    ROOT_URLCONF="benchmarks.baseline_site.urls",
    SECRET_KEY="signs nothing",
)
application = get_wsgi_application()

if __name__ == "__main__":
    from benchmarks.baseline_site.models import Arm, Trial

    call_command("migrate", run_syncdb=True, verbosity=0)
    trial = Trial.objects.create(slug="baseline")
    Arm.objects.bulk_create(Arm(trial=trial, key=str(number)) for number in range(10))
