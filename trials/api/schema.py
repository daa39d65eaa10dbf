"""The OpenAPI schema, drawn from the very classes that validate requests and shape answers."""

from collections.abc import Callable, Sequence
from typing import Any, NotRequired, TypeVar

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel, TypeAdapter
from typing_extensions import TypedDict

Method = TypeVar("Method", bound=Callable[..., Any])

_REFERENCE = "#/components/schemas/{model}"
# A view's tag is its module's name. One that is not listed here comes last.
_TAGS = "trials allocations outcomes arms analysis combinations files record keys"
_shapes: dict[str, Any] = {}


class FieldProblem(TypedDict):
    field: str | None
    detail: str


class ProblemDocument(TypedDict):
    """RFC 9457. `code` is stable; `detail` is for people."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    field: str | None
    errors: NotRequired[list[FieldProblem]]


def documented(
    name: str,
    body: type[BaseModel] | dict[str, str] | None = None,
    returns: Any = None,
    statuses: Sequence[int] = (200,),
    query: type[BaseModel] | None = None,
    paged: bool = False,
    files: Sequence[str] = (),
) -> Callable[[Method], Method]:
    """Describe one method of a view. `files` are the media types of what it downloads."""
    shape = returns if returns is None or isinstance(returns, dict) else reference(returns)
    parameters = _parameters(query) if query else []
    if paged:
        shape = object_of(results=list_of(returns), next={"type": ["string", "null"]})
        parameters += [
            OpenApiParameter("cursor", str, description='From the address in "next".'),
            OpenApiParameter("limit", {"type": "integer", "minimum": 1, "maximum": 10_000}),
        ]
    responses: dict[Any, Any] = {status: OpenApiResponse(shape, "Done.") for status in statuses}
    if files:
        responses = {(200, media): OpenApiResponse({"type": "string"}, "Done.") for media in files}
    problem = OpenApiResponse(reference(ProblemDocument), "Refused, or failed.")
    return extend_schema(
        operation_id=name,
        summary=name.replace("_", " ").capitalize(),
        request=body and _content(body),
        responses=responses | {("default", "application/problem+json"): problem},
        parameters=parameters,
    )


def reference(shape: Any) -> dict[str, Any]:
    _shapes[shape.__name__] = shape
    return {"$ref": _REFERENCE.format(model=shape.__name__)}


def list_of(shape: Any) -> dict[str, Any]:
    return {"type": "array", "items": reference(shape)}


def object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def add_components(result: dict[str, Any], **_: object) -> dict[str, Any]:
    adapters = [(name, "validation", TypeAdapter(shape)) for name, shape in _shapes.items()]
    schemas = TypeAdapter.json_schemas(adapters, ref_template=_REFERENCE)[1]["$defs"]  # type: ignore[arg-type]
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            # Generators of clients reject a default that is an object, and would send a null one.
            if isinstance(field.get("default"), dict | None):
                field.pop("default", None)
    result["components"].setdefault("schemas", {}).update(schemas)
    return result | {"tags": [{"name": name} for name in _TAGS.split()]}


def _content(body: type[BaseModel] | dict[str, str]) -> dict[str, Any]:
    if isinstance(body, dict):
        return {"application/octet-stream": body}
    return {"application/json": reference(body)}


def _parameters(query: type[BaseModel]) -> list[OpenApiParameter]:
    properties = query.model_json_schema()["properties"]
    return [
        # A parameter that is left out is simply absent, never null.
        OpenApiParameter(
            name, each.get("anyOf", [each])[0], description=each.get("description", "")
        )
        for name, each in properties.items()
    ]


class Schema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        description = "Any text. A repeat with the same key gets the same result, and does nothing."
        once = OpenApiParameter("Idempotency-Key", str, "header", description=description)
        return [once] if self.method == "POST" else []

    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2]]


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "trials.api.authentication.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
