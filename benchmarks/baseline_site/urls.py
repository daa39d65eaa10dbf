"""It locks the trial's row, looks the subject up, loads the arms and saves three rows."""

from django.db import transaction
from django.urls import path
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.baseline_site.models import Allocation, Arm, Trial


@api_view(["POST"])
@transaction.atomic
def allocate(request: Request, slug: str) -> Response:
    trial = Trial.objects.select_for_update().get(slug=slug)
    subject = dict(request.data)["subject"]
    if known := Allocation.objects.filter(trial=trial, subject=subject).first():
        return Response({"id": known.pk, "arm": known.arm.key})
    arm = min(Arm.objects.filter(trial=trial), key=lambda arm: arm.allocated)
    trial.allocated += 1
    arm.allocated += 1
    trial.save()
    arm.save()
    made = Allocation.objects.create(
        trial=trial, arm=arm, subject=subject, sequence=trial.allocated
    )
    return Response({"id": made.pk, "arm": arm.key}, 201)


urlpatterns = [path("api/v1/trials/<slug>/allocations", allocate)]
