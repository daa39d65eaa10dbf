"""Bearer keys."""

from dataclasses import dataclass

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from trials.access import Actor, actor_for_user
from trials.services import keys


@dataclass(frozen=True)
class KeyHolder:
    """Stands where Django REST framework expects a user."""

    actor: Actor
    is_authenticated: bool = True


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[KeyHolder, Actor] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        actor = keys.recognise(secret.strip())
        # Asking and reporting look for revocation in their shared transaction, once for a group.
        view = (request.parser_context or {}).get("view")
        if not (request.method == "POST" and getattr(view, "checks_key_in_commit", False)):
            keys.confirm(actor)
        return KeyHolder(actor), actor

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def actor_of(request: Request) -> Actor:
    actor = request.auth
    return actor if isinstance(actor, Actor) else actor_for_user(request.user)  # type: ignore[arg-type]
