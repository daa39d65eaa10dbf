"""Who is acting, and what each role may do."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from django.contrib.auth.models import User

from trials.models import Grant, Role
from trials.problems import Problem


class Right(Enum):
    TAKE_PART = "ask for allocations and report outcomes"
    READ = "read results"
    CHANGE = "make this change"


_RIGHTS: dict[str, set[Right]] = {
    Role.CLIENT: {Right.TAKE_PART},
    Role.ANALYST: {Right.READ},
    Role.ADMIN: set(Right),
}


@dataclass(frozen=True)
class Actor:
    """A key, a person or the server itself."""

    name: str
    identity: str
    rights: Mapping[str | None, set[Right]]  # by trial's slug; under None, in every trial
    key_digest: str | None = None

    def may(self, right: Right, slug: str | None) -> bool:
        """Whether it has the right in that trial or, for None, in all of them."""
        return right in self.rights.get(None, ()) or right in self.rights.get(slug, ())

    def trials_with(self, right: Right) -> list[str] | None:
        """The slugs of the trials in which it has the right, or None if it has it in all."""
        if self.may(right, None):
            return None
        return [slug for slug, rights in self.rights.items() if slug and right in rights]

    def require_somewhere(self, right: Right) -> None:
        if self.trials_with(right) == []:
            self.require(right, None)

    def require(self, right: Right, slug: str | None) -> None:
        if not self.may(right, slug):
            # The same answer whether or not the trial exists, so that it gives no names away.
            where = " in this trial" if slug else ""
            raise Problem(403, "forbidden", f"Your role does not let you {right.value}{where}.")


def rights_of(roles: list[tuple[str | None, str]]) -> dict[str | None, set[Right]]:
    """The rights that go with these (trial's slug, role) pairs."""
    rights: dict[str | None, set[Right]] = {}
    for slug, role in roles:
        rights[slug] = rights.get(slug, set()) | _RIGHTS[role]
    return rights


def actor_for_user(user: User) -> Actor:
    roles: list[tuple[str | None, str]] = [(None, Role.ADMIN)]
    if not user.is_superuser:
        roles = list(Grant.objects.filter(user=user).values_list("trial__slug", "role"))
    return Actor(user.get_username(), f"user:{user.pk}", rights_of(roles))


# Commands and workers can open the database, so there is nothing to keep from them.
SERVER = Actor("server", "server", rights_of([(None, Role.ADMIN)]))
COMMAND_LINE = Actor("command line", "command line", SERVER.rights)


def require_admin_to_name_arm(actor: Actor, slug: str) -> None:
    """Callers often send back the arm that they were given, so this says what is wrong."""
    if not actor.may(Right.CHANGE, slug):
        detail = 'Only an admin may name an "arm" or "combination". Send the request without it.'
        raise Problem(403, "forbidden", detail)
