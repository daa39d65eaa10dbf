"""Keys."""

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from trials.api import answers
from trials.api.answers import KeyAnswer
from trials.api.base import View, answer
from trials.api.schema import documented
from trials.inputs import NewKey
from trials.services.keys import create_key, keys_managed_by, revoke_key


class Keys(View):
    @documented("list_keys", returns=KeyAnswer, paged=True)
    def get(self, request: Request) -> HttpResponseBase:
        """The keys of the trials that the caller is an admin of, newest first."""
        keys = keys_managed_by(self.actor)
        self.no_filters()
        return self.page(keys, "-id", lambda rows: [answers.key(row) for row in rows])

    @documented("create_key", NewKey, KeyAnswer, [201])
    def post(self, request: Request) -> HttpResponseBase:
        """The answer holds the key itself, this once."""
        return answer(answers.key(*create_key(self.actor, self.body, self.once)), 201)


class OneKey(View):
    @documented("revoke_key", statuses=[204])
    def delete(self, request: Request, id: int) -> HttpResponseBase:
        """It stops working at once, in every process."""
        revoke_key(self.actor, id)
        return HttpResponse(status=204)
