"""Logs: one JSON object a line, with the request's id, and never a key, seed or subject."""

import logging
import traceback
from contextvars import ContextVar
from typing import Any

from django.db import Error
from pythonjsonlogger.json import JsonFormatter

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class Formatter(JsonFormatter):
    def __init__(self) -> None:
        names = {"levelname": "level", "name": "logger", "exc_info": "error"}
        super().__init__(["levelname", "name", "message"], rename_fields=names, timestamp=True)

    def add_fields(self, log: dict[str, Any], record: logging.LogRecord, more: Any) -> None:
        super().add_fields(log, record, more)
        # Django attaches the request, query and all, and Celery its task's traceback.
        for name in ("request", "data"):
            log.pop(name, None)
        log["request_id"] = request_id.get()

    def formatException(self, ei: Any) -> str:
        """Where it happened. An error's own words can quote the data, so few are passed on."""
        kind, error, trace = ei
        words = str(error).partition("\n")[0] if isinstance(error, Error | OSError) else ""
        return "".join([*traceback.format_tb(trace), f"{kind.__name__}: {words}"])
