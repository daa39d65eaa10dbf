"""Files in and out. A file is the request's whole body, as `curl --data-binary` sends it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, Literal, cast

from django.http import HttpResponse, StreamingHttpResponse
from rest_framework.request import Request
from typing_extensions import TypedDict

from trials.access import Right
from trials.api.base import View, answer
from trials.api.schema import ProblemDocument, documented
from trials.models import Job, JobStatus
from trials.problems import Problem
from trials.transfer import imports, uploads
from trials.transfer.arms import ArmsImported, import_arms
from trials.transfer.choices import ArmChoices, ExportChoices, OutcomeChoices, SheetChoices
from trials.transfer.downloads import CONTENT_TYPES
from trials.transfer.draft import Tally
from trials.transfer.exports import export
from trials.transfer.previews import ImportPreview, preview
from trials.transfer.sheets import bench_sheet

_FILE = {"type": "string", "format": "binary"}


class ImportJob(TypedDict):
    """`progress` runs from 0 to 1. It ends with a `result` or a `problem`."""

    id: str
    url: str
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    actor: str
    created_at: datetime
    result: Tally | None
    problem: ProblemDocument | None


def _shown(job: Job, slug: str) -> ImportJob:
    return {
        "id": str(job.pk),
        "url": f"/api/v1/trials/{slug}/imports/{job.pk}",
        "status": cast(Any, job.status),
        "progress": job.progress,
        "actor": job.actor,
        "created_at": job.created_at,
        "result": job.result if job.status == JobStatus.DONE else None,
        "problem": job.result if job.status == JobStatus.FAILED else None,
    }


class _TakesFile(View):
    @contextmanager
    def file(self, right: Right, slug: str) -> Iterator[IO[bytes]]:
        self.actor.require(right, slug)
        request = self.request._request
        if request.content_type == "multipart/form-data":
            detail = "Send the file itself as the body, as curl --data-binary @FILE does."
            raise Problem(415, "not_a_file", detail)
        size = request.META.get("CONTENT_LENGTH") or ""
        with uploads.spooled(request.read, int(size) if size.isdecimal() else None) as file:
            # In place of the JSON that a repeat must have in common with the first request.
            self.body = [sorted(self.choices.items()), uploads.fingerprint(file)]
            yield file

    @property
    def choices(self) -> dict[str, Any]:
        return self.request.query_params.dict()


class Imports(_TakesFile):
    @documented("import_outcomes", _FILE, ImportJob, [202], OutcomeChoices)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Start a job that records all of a file's outcomes, or none. A repeat counts once."""
        with self.file(Right.TAKE_PART, slug) as file:
            shown = _shown(imports.submit(self.actor, slug, file, self.choices, self.once), slug)
        response = answer(shown, 202)
        response["Location"] = shown["url"]
        return response


class ImportPreviews(_TakesFile):
    @documented("preview_import", _FILE, ImportPreview, query=OutcomeChoices)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """The matched columns, and what the first 10,000 rows would do. Stores nothing."""
        with self.file(Right.TAKE_PART, slug) as file:
            return answer(preview(self.actor, slug, file, self.choices))


class OneImport(View):
    @documented("get_import", returns=ImportJob)
    def get(self, request: Request, slug: str, id: str) -> HttpResponse:
        """Its progress and, once it has ended, its result. A client sees only its own."""
        return answer(_shown(imports.job(self.actor, slug, id), slug))

    @documented("cancel_import", returns=ImportJob)
    def delete(self, request: Request, slug: str, id: str) -> HttpResponse:
        """Nothing of a cancelled import counts. One that is already done stays done."""
        return answer(_shown(imports.cancel(self.actor, slug, id), slug))


class ArmImports(_TakesFile):
    @documented("import_arms", _FILE, ArmsImported, [201, 200], ArmChoices)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Add a file's arms in one amendment. 200 if none is new."""
        with self.file(Right.CHANGE, slug) as file:
            done = import_arms(self.actor, slug, file, self.choices, self.once)
        return answer(done, 201 if done["added"] else 200)


class ArmImportPreviews(_TakesFile):
    @documented("preview_arm_import", _FILE, ArmsImported, query=ArmChoices)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """The matched columns, and the arms that would be added. Stores nothing."""
        with self.file(Right.CHANGE, slug) as file:
            return answer(import_arms(self.actor, slug, file, self.choices, preview=True))


class Export(View):
    @documented(
        "export_trial", query=ExportChoices, files=[CONTENT_TYPES["csv"], CONTENT_TYPES["jsonl"]]
    )
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """One row for each allocation, with corrections applied, as of one moment."""
        return export(self.actor, slug, request.query_params.dict()).response()


class Sheet(View):
    @documented(
        "get_bench_sheet", query=SheetChoices, files=[CONTENT_TYPES["csv"], CONTENT_TYPES["xlsx"]]
    )
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """The allocations that await an outcome, to be filled in and imported."""
        return bench_sheet(self.actor, slug, request.query_params.dict()).response()
