"""Refusals. Services raise them; the API, the dashboard and the commands each word them."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from allocation.design import faults

Model = TypeVar("Model", bound=BaseModel)

_MOST_ERRORS = 100
_MOST_TO_LOOK_AT = 50_000  # each takes about a kilobyte to word
_CODES = {"unknown_field": "unknown_field", "limit": "limit_exceeded", "invalid": "invalid"}


class Problem(Exception):
    """A request that was refused, with nothing changed. `code` is stable; `detail` is not."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        field: str | None = None,
        errors: Sequence[dict[str, Any]] = (),
    ) -> None:
        super().__init__(f"{field}: {detail}" if field else detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.field = field
        self.errors = list(errors[:_MOST_ERRORS])

    def document(self) -> dict[str, Any]:
        """As RFC 9457 lays it out."""
        document = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": str(self),
            "field": self.field,
        }
        return document | {"errors": self.errors} if self.errors else document


def invalid(field: str, detail: str) -> Problem:
    return Problem(422, "invalid", detail, field)


def parse(model: type[Model], data: object) -> Model:
    """`data` as that model, or a Problem that names each field at fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        if error.error_count() > _MOST_TO_LOOK_AT:
            detail = f"It has {error.error_count():,} mistakes. Send a part of it to see which."
            raise Problem(422, "invalid", detail) from None
        # A misspelt field also leaves the right one missing, and the misspelling is the cause.
        found = sorted(faults(error), key=lambda fault: fault.kind != "unknown_field")
        errors = [{"field": fault.field, "detail": fault.message} for fault in found]
        first = found[0]
        raise Problem(422, _CODES[first.kind], first.message, first.field or None, errors) from None
