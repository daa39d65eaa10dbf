"""Staff logins and their roles. Only an admin of every trial manages them."""

from collections.abc import Iterator
from contextlib import contextmanager

from axes.utils import reset
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from pydantic import Field

from allocation.design import Key, Strict
from trials.access import Actor, Right
from trials.models import AuditAction, Grant, Role, Trial
from trials.problems import Problem, invalid, parse
from trials.services import audit


class NewRole(Strict):
    role: Role = Field(strict=False)
    trial: Key | None = None


class NewPassword(Strict):
    password: Key


class NewPerson(NewRole, NewPassword):
    username: Key


def people(actor: Actor) -> QuerySet[User]:
    actor.require(Right.CHANGE, None)
    return User.objects.order_by("username").prefetch_related("grants__trial")


def find_person(actor: Actor, person_id: int) -> User:
    if person := people(actor).filter(pk=person_id).first():
        return person
    raise Problem(404, "unknown_person", "There is no such login.")


def create_person(actor: Actor, data: object) -> User:
    actor.require(Right.CHANGE, None)
    new = parse(NewPerson, data)
    person, trial = User(username=User.normalize_username(new.username)), _trial(new.trial)
    with _as_problem("username"):
        person.clean_fields(exclude=["password"])
    _set_password(person, new.password)
    try:
        with transaction.atomic():
            person.save()
            Grant.objects.create(user=person, role=new.role, trial=trial)
            _note(actor, AuditAction.CREATED, person, f"{new.role} in {trial or 'every trial'}")
    except IntegrityError:
        raise Problem(409, "username_taken", "Somebody has this name.", "username") from None
    return person


def give_role(actor: Actor, person_id: int, data: object) -> None:
    """It replaces the role that the person had in the same trial, or in every trial."""
    person = find_person(actor, person_id)
    new = parse(NewRole, data)
    trial = _trial(new.trial)
    with _keeping_an_admin():
        _drop_role(person, new.trial)
        Grant.objects.create(user=person, role=new.role, trial=trial)
        _note(actor, AuditAction.CHANGED, person, f"{new.role} in {trial or 'every trial'}")


def take_role(actor: Actor, person_id: int, slug: str | None) -> None:
    person = find_person(actor, person_id)
    with _keeping_an_admin():
        _drop_role(person, slug)
        _note(actor, AuditAction.CHANGED, person, f"no role in {slug or 'every trial'}")


def set_active(actor: Actor, person_id: int, active: bool) -> None:
    """A login is switched off, never deleted, so that its name in the record stays one person's."""
    person = find_person(actor, person_id)
    with _keeping_an_admin():
        User.objects.filter(pk=person.pk).update(is_active=active)
        _note(actor, AuditAction.CHANGED, person, f"switched {'on' if active else 'off'}")


def reset_password(actor: Actor, person_id: int, data: object) -> User:
    """It also ends the person's sessions and lifts a lock-out."""
    person = find_person(actor, person_id)
    _set_password(person, parse(NewPassword, data).password)
    with transaction.atomic():
        person.save(update_fields=["password"])
        reset(username=person.username)
        _note(actor, AuditAction.CHANGED, person, "a new password")
    return person


@transaction.atomic
def unlock(actor: Actor, person_id: int) -> None:
    person = find_person(actor, person_id)
    reset(username=person.username)
    _note(actor, AuditAction.CHANGED, person, "unlocked")


def _note(actor: Actor, action: str, person: User, what: str) -> None:
    audit.note(actor, action, f'the login "{person.username}": {what}', None)


def _drop_role(person: User, slug: str | None) -> None:
    Grant.objects.filter(user=person, trial__slug=slug).delete()
    if slug is None:
        User.objects.filter(pk=person.pk).update(is_superuser=False)


@contextmanager
def _keeping_an_admin() -> Iterator[None]:
    with transaction.atomic():
        # Lock first: two admins who removed each other at once would each see the other remain.
        list(User.objects.select_for_update().order_by("pk").values_list("pk"))
        yield
        admin = Q(is_superuser=True) | Q(grants__role=Role.ADMIN, grants__trial=None)
        if not User.objects.filter(admin, is_active=True).exists():
            raise Problem(409, "last_admin", "This is the last admin. Make another one first.")


def _set_password(person: User, password: str) -> None:
    with _as_problem("password"):
        validate_password(password, person)
    person.set_password(password)


def _trial(slug: str | None) -> Trial | None:
    trial = Trial.objects.filter(slug=slug).first()
    if slug and not trial:
        raise Problem(422, "unknown_trial", f'There is no trial "{slug}".', "trial")
    return trial


@contextmanager
def _as_problem(field: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise invalid(field, " ".join(error.messages)) from None
