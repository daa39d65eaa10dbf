"""What commands read: JSON files, checked against a model, and negative numbers."""

import json
from pathlib import Path
from typing import Any, TypeVar

from django.core.management.base import CommandError
from pydantic import BaseModel, ValidationError

from allocation.design import faults
from allocation.simulation.terminal import printable

Model = TypeVar("Model", bound=BaseModel)
Json = dict[str, Any]

MAX_JSON_BYTES = 10 << 20


def read_json(path: Path) -> Json:
    with path.open("rb") as file:
        text = file.read(MAX_JSON_BYTES + 1)
    if len(text) > MAX_JSON_BYTES:
        raise CommandError(f"{path}: JSON is limited to 10 MB.")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(body, dict):
        raise CommandError(f"{path} should hold one JSON object, in braces.")
    return body


def validate(model: type[Model], body: object, where: str = "") -> Model:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        lines = [f"{where}{fault.field}: {fault.message}" for fault in faults(error)[:20]]
        raise CommandError("\n".join(map(printable, lines))) from None


def join_negative_lists(argv: list[str]) -> list[str]:
    """Let `--means -1,2` through, which argparse would take for two options."""
    joined: list[str] = []
    for word in argv:
        if word[:1] == "-" and word[1:].lstrip(".")[:1].isdigit() and joined[-1][:2] == "--":
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
