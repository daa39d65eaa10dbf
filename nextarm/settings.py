"""Settings. docs/deployment.md lists the environment variables."""

from contextlib import suppress
from datetime import timedelta
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import environ
import platformdirs
from django.utils.functional import lazy

from nextarm.environment import database, stored_secret_key

env = environ.Env()

NEXTARM_HOME = Path(env.str("NEXTARM_HOME", "") or platformdirs.user_data_dir("nextarm"))
NEXTARM_HOME = NEXTARM_HOME.expanduser().absolute()
NEXTARM_URL = env.str("NEXTARM_URL", "").rstrip("/")
REDIS_URL = env.str("REDIS_URL", "")

# `index` and `simulate` store nothing, and must run where nothing can be written.
with suppress(OSError):
    NEXTARM_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.str("NEXTARM_SECRET_KEY", "") or lazy(cache(stored_secret_key), str)(NEXTARM_HOME)
DATABASES = {"default": database(env.str("DATABASE_URL", ""), NEXTARM_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DEBUG = False
ROOT_URLCONF = "nextarm.urls"
USE_I18N = False
TIME_ZONE = "UTC"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "nextarm",
    "dashboard",
    "trials",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "dashboard.middleware.PageMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dashboard.visits.site",
            ]
        },
    }
]

# Static files are served from the packages themselves, so there is nothing to collect.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
_SIMULATOR = Path(__file__).parents[1] / "allocation" / "simulation"
STATICFILES_DIRS = [("vendor", _SIMULATOR / "vendor"), ("report", _SIMULATOR / "page")]

# A project's 2,000 stages are edited as one table, and 10,000 arms can be pasted.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 12_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024

# Holds the points of the charts over time, in each process.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 500},
    }
}

# Addresses

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("NEXTARM_ALLOWED_HOSTS", default=[])]
if NEXTARM_URL:
    ALLOWED_HOSTS.append(urlsplit(NEXTARM_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [NEXTARM_URL]
if NEXTARM_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Logins

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
# Behind a proxy everyone shares an address, so a lock-out by address would hit all staff.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "trials.api.authentication.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_SCHEMA_CLASS": "trials.api.schema.Schema",
    "EXCEPTION_HANDLER": "trials.api.errors.handle",
    "DEFAULT_PARSER_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "nextarm",
    "DESCRIPTION": "Ask which arm the next subject gets, and report what came of it.",
    "VERSION": version("nextarm"),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["trials.api.schema.add_components"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    # Swagger UI would otherwise send the schema's address to a validator on the internet.
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
}

# Workers. Messages only wake them: what is to be done is always read from the database.

CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 2}
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "nextarm.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # It logs what was typed as a name at a failed login, which is often a password.
        "axes": {"level": "ERROR"},
        "nextarm.requests": {
            "level": "INFO" if env.bool("NEXTARM_LOG_REQUESTS", False) else "ERROR"
        },
    },
}
