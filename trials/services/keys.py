"""Making, recognising and revoking keys."""

import secrets
from collections.abc import Collection
from functools import lru_cache
from hashlib import sha256

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from trials.access import Actor, Right, rights_of
from trials.inputs import NewKey
from trials.models import ApiKey, AuditAction, Trial
from trials.problems import Problem, parse
from trials.record import storage
from trials.record.receipts import Once, at_most_once
from trials.services import audit


def bad_key() -> Problem:
    return Problem(401, "invalid_key", "This key is unknown or has been revoked.")


def create_key(actor: Actor, data: object, once: Once | None = None) -> tuple[ApiKey, str | None]:
    """The key and its secret. The secret is kept nowhere, so a repeat comes back without it."""
    actor.require_somewhere(Right.CHANGE)
    new = parse(NewKey, data)
    actor.require(Right.CHANGE, new.trial)
    trial = Trial.objects.filter(slug=new.trial).first()
    if new.trial and not trial:
        raise Problem(422, "unknown_trial", f'There is no trial "{new.trial}".', "trial")
    secret = "nxa_" + secrets.token_hex(24)
    fields = {"name": new.name, "role": new.role, "digest": _digest(secret), "hint": secret[-4:]}

    def store() -> int:
        audit.note(actor, AuditAction.CREATED, f'the {new.role} key "{new.name}"', trial)
        return int(ApiKey.objects.create(trial=trial, **fields).pk)

    key = _find(actor, at_most_once(once, store))
    return key, secret if key.digest == fields["digest"] else None


@transaction.atomic
def revoke_key(actor: Actor, key_id: int) -> None:
    key = _find(actor, key_id)
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.note(actor, AuditAction.REVOKED, f'the {key.role} key "{key.name}"', key.trial)


def keys_managed_by(actor: Actor) -> QuerySet[ApiKey]:
    actor.require_somewhere(Right.CHANGE)
    keys = ApiKey.objects.select_related("trial")
    slugs = actor.trials_with(Right.CHANGE)
    return keys if slugs is None else keys.filter(trial__slug__in=slugs)


def recognise(secret: str) -> Actor:
    """Whose key it is, from memory if possible. Only `still_valid` knows of revocation."""
    return _actor_for(_digest(secret))


def still_valid(digests: Collection[str | None]) -> set[str | None]:
    """Those that are not revoked. None stands for a caller without a key, and always passes."""
    keys = [digest for digest in digests if digest]
    if not keys:
        return {None}
    places = ", ".join(["%s"] * len(keys))
    sql = f"SELECT digest FROM trials_apikey WHERE revoked_at IS NULL AND digest IN ({places})"
    return {None, *(digest for (digest,) in storage.query(sql, *keys))}


def confirm(actor: Actor) -> None:
    if actor.key_digest not in still_valid([actor.key_digest]):
        raise bad_key()


@lru_cache(maxsize=10_000)
def _actor_for(digest: str) -> Actor:
    key = ApiKey.objects.filter(digest=digest).values_list("name", "trial__slug", "role").first()
    if key is None:
        raise bad_key()
    name, slug, role = key
    return Actor(name, f"key:{digest}", rights_of([(slug, role)]), digest)


def _digest(secret: str) -> str:
    # A key is 192 random bits, so unlike a password it gains nothing from a slow hash.
    return sha256(secret.encode()).hexdigest()


def _find(actor: Actor, key_id: int) -> ApiKey:
    key = keys_managed_by(actor).filter(pk=key_id).first()
    if key is None:
        raise Problem(404, "unknown_key", "There is no key with this id.")
    return key
