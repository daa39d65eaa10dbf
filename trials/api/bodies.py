"""Reading a JSON body, within the limits."""

from typing import Any

from django.http import HttpRequest
from pydantic_core import from_json

from trials.problems import Problem

MOST_BYTES = 10 * 1024 * 1024
DEEPEST = 32
MOST_FIELDS = 10_000  # more than the other limits leave room for in any valid request


def read_json(request: HttpRequest) -> Any:
    """Whatever the Content-Type says, since `curl -d` calls JSON a form. No body is `{}`."""
    body = request.read(MOST_BYTES + 1)
    if len(body) > MOST_BYTES:
        raise Problem(413, "limit_exceeded", "A JSON body can be 10 MB at most.")
    try:
        data = from_json(body.decode("utf-8-sig").strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep() from None
        raise Problem(400, "invalid_json", f"The body is not valid JSON: {error}.") from None
    _check_shape(data)
    return data


def _check_shape(data: Any) -> None:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(DEEPEST):
        if any(len(each) > MOST_FIELDS for each in level if type(each) is dict):
            raise Problem(422, "limit_exceeded", f"An object has {MOST_FIELDS:,} fields at most.")
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (dict, list)
        ]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> Problem:
    return Problem(422, "limit_exceeded", f"JSON can be nested {DEEPEST} deep at most.")
