"""Idempotency keys: a repeated request gets the first one's result, and does nothing again."""

from collections.abc import Callable
from datetime import timedelta
from hashlib import sha256
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from pydantic_core import from_json, to_json

from trials.access import Actor
from trials.models import Receipt, Trial
from trials.problems import Problem
from trials.record import storage
from trials.record.rows import new_row

KEPT_FOR = timedelta(days=30)


class Once(NamedTuple):
    digest: str
    fingerprint: str

    @classmethod
    def of(cls, actor: Actor, key: str, request: object) -> "Once":
        """`request` is whatever a repeat must have in common with the first, as JSON data."""
        digest = sha256(to_json([actor.identity, key])).hexdigest()
        return cls(digest, sha256(to_json([key, request])).hexdigest())

    def result_in(self, receipt: Receipt) -> Any:
        if receipt.fingerprint != self.fingerprint:
            detail = "This key was used for another request. Send a new one with each new request."
            raise Problem(422, "idempotency_key_reused", detail, "Idempotency-Key")
        return from_json(receipt.result)

    def receipt(self, trial: Trial, result: object) -> Receipt:
        return new_row(
            Receipt,
            **self._asdict(),
            trial_id=trial.pk,
            result=to_json(result).decode(),
            created_at=timezone.now(),
        )


def find(digests: list[str]) -> dict[str, Receipt]:
    if not digests:
        return {}
    places = ", ".join(["%s"] * len(digests))
    sql = f"SELECT digest, fingerprint, result FROM trials_receipt WHERE digest IN ({places})"
    return {
        digest: new_row(Receipt, digest=digest, fingerprint=fingerprint, result=result)
        for digest, fingerprint, result in storage.query(sql, *digests)
    }


@transaction.atomic
def at_most_once(once: Once | None, action: Callable[[], Any]) -> Any:
    """For a write outside a trial's record. The action's result must be JSON data."""
    if once is None:
        return action()
    # A simultaneous repeat waits at this insert until the first has committed.
    receipt, new = Receipt.objects.get_or_create(
        digest=once.digest, defaults={"fingerprint": once.fingerprint}
    )
    if new:
        receipt.result = to_json(action()).decode()
        receipt.save()
    return once.result_in(receipt)


def drop_old() -> None:
    old = Receipt.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    if digests := list(old.values_list("digest", flat=True)[:10_000]):
        Receipt.objects.filter(digest__in=digests).delete()
