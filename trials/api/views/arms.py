"""Arms, and how they stand."""

from typing import Any

from django.http import HttpResponseBase
from rest_framework.request import Request

from allocation.design import ArmDesign
from trials import queries
from trials.api import answers
from trials.api.answers import ArmAnswer
from trials.api.base import View, answer
from trials.api.schema import documented, list_of, object_of
from trials.inputs import ArmChange, NewArms, Preview
from trials.services.amendments import add_arm, add_arms, amend_arm


class _ArmView(View):
    def show(self, slug: str, keys: list[str]) -> list[dict[str, Any]]:
        with queries.read(self.actor, slug) as state:
            standings = queries.present_standings(state)
            return [answers.arm(standings[state.arm_number(key, status=404)]) for key in keys]


class Arms(_ArmView):
    @documented("list_arms", returns=ArmAnswer, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Each arm's counts, mean, index and chance of being next, in the order of adding."""
        with queries.read(self.actor, slug) as state:
            standings = queries.present_standings(state)
            arms = state.trial.arms.filter(number__lt=len(standings)).values("number")
        self.no_filters()
        return self.page(
            arms,
            "number",
            lambda rows: [answers.arm(standings[row["number"]]) for row in rows],
            10_000,
        )

    @documented("add_arm", ArmDesign, ArmAnswer, [201])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """One more arm. The others keep what they have learned."""
        key = add_arm(self.actor, slug, self.body, self.once)
        return answer(self.show(slug, [key])[0], 201)


class ArmBatches(_ArmView):
    @documented("add_arms", NewArms, object_of(arms=list_of(ArmAnswer)), [201])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """Several more arms: all of them, or none."""
        return answer(
            {"arms": self.show(slug, add_arms(self.actor, slug, self.body, self.once))}, 201
        )


class OneArm(_ArmView):
    @documented("get_arm", returns=ArmAnswer)
    def get(self, request: Request, slug: str, key: str) -> HttpResponseBase:
        """One arm's counts, mean and index."""
        return answer(self.show(slug, [self._whole(slug, key)])[0])

    @documented("amend_arm", ArmChange, ArmAnswer)
    def patch(self, request: Request, slug: str, key: str) -> HttpResponseBase:
        """Relabel it, change its settings, or retire it with `"retired": true`."""
        key = self._whole(slug, key)
        amend_arm(self.actor, slug, key, self.body)
        return answer(self.show(slug, [key])[0])

    def _whole(self, slug: str, key: str) -> str:
        """The route drops a final slash, which a key such as "/pricing/" needs back."""
        if not self.request.path.endswith("/"):
            return key
        with queries.read(self.actor, slug) as state:
            return f"{key}/" if f"{key}/" in state.numbers else key


class Previews(View):
    @documented("preview_decision", returns=object_of(arms=list_of(ArmAnswer)), query=Preview)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The arms that the next decision may give, likeliest first. It stores nothing."""
        wanted = self.filters | {"eligible": request.query_params.getlist("eligible")}
        with queries.read(self.actor, slug) as state:
            return answer({"arms": [answers.arm(each) for each in queries.preview(state, wanted)]})
