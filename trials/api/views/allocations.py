"""Asking for an arm, and looking back at what was given."""

from django.http import HttpResponseBase
from rest_framework.request import Request

from trials import queries
from trials.access import Right
from trials.api import answers
from trials.api.answers import AllocationAnswer, ArmAnswer, Assignment
from trials.api.base import View, answer, listing
from trials.api.schema import documented, list_of, object_of, reference
from trials.inputs import AllocationFilter, Ask, AskBatch
from trials.services.allocations import allocate, allocate_batch


class Allocations(View):
    checks_key_in_commit = True

    @documented("list_allocations", returns=AllocationAnswer, query=AllocationFilter, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Oldest first."""
        with queries.read(self.actor, slug) as state:
            return self.page(
                queries.allocations(state, self.filters),
                "sequence",
                lambda rows: answers.allocations(rows, state.design, state.ids),
            )

    @documented("allocate", Ask, Assignment, [201, 200])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """The arm for one subject. A known subject gets the arm that it has, with 200."""
        done = allocate(self.actor, slug, self.body, self.once)
        (shown,) = answers.assignments(done, concealed=not self.actor.may(Right.READ, slug))
        return answer(shown, 201 if done.created else 200)


class AllocationBatches(View):
    checks_key_in_commit = True

    @documented("allocate_batch", AskBatch, object_of(allocations=list_of(Assignment)), [201, 200])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """Arms for many subjects, in their order: all of them, or none. 200 if none is new."""
        done = allocate_batch(self.actor, slug, self.body, self.once)
        shown = answers.assignments(done, concealed=not self.actor.may(Right.READ, slug))
        return listing("allocations", shown, 201 if done.created else 200)


class OneAllocation(View):
    @documented("get_allocation", returns=AllocationAnswer)
    def get(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """The decision, and its outcome as it now stands."""
        with queries.read(self.actor, slug) as state:
            row = queries.allocation(state, id)
            return answer(answers.allocations([row], state.design, state.ids)[0])


class Explanation(View):
    @documented(
        "explain_allocation",
        returns=object_of(allocation=reference(AllocationAnswer), arms=list_of(ArmAnswer)),
    )
    def get(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """Why this arm? Every arm's mean, bonus, index and probability at that moment."""
        with queries.read(self.actor, slug) as state:
            row = queries.allocation(state, id)
            (shown,) = answers.allocations([row], state.design, state.ids)
            arms = [answers.arm(each) for each in queries.explain(state, row)]
            return answer({"allocation": shown, "arms": arms})
