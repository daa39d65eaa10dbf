"""A file on its way out."""

from collections.abc import Iterable
from typing import NamedTuple

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/jsonl",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Download(NamedTuple):
    name: str
    chunks: Iterable[bytes]

    @property
    def content_type(self) -> str:
        return CONTENT_TYPES[self.name.rpartition(".")[2]]

    def response(self) -> StreamingHttpResponse:
        headers = {
            "Content-Disposition": content_disposition_header(True, self.name),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
        }
        return StreamingHttpResponse(self.chunks, self.content_type, headers=headers)
