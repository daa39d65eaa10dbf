"""A trial of combinations: its generations, and what it has learned."""

from django.http import HttpResponseBase
from rest_framework.request import Request

from trials import combinations, queries
from trials.api.base import View, answer
from trials.api.schema import documented
from trials.combinations import Generation, Learned, Scores, Upcoming
from trials.inputs import Findings, SchemaPattern


class Generations(View):
    @documented("list_generations", returns=Generation, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Counts and scores, oldest first. `allocations?generation=N` lists one's members."""
        with queries.read(self.actor, slug) as state:
            rows = combinations.generations(state)
        self.no_filters()
        return self.page(rows, "generation", list)


class UpcomingMembers(View):
    @documented("get_upcoming_members", returns=Upcoming)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The combinations that the next requests will get, as things stand."""
        with queries.read(self.actor, slug) as state:
            self.no_filters()
            return answer(combinations.upcoming(state))


class WhatWasLearned(View):
    @documented("get_learned", returns=Learned, query=Findings)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The best combinations so far, and the effects of levels and of the strongest pairs."""
        with queries.read(self.actor, slug) as state:
            return answer(combinations.learned(state, self.filters))


class Schemata(View):
    @documented("get_schema_score", returns=Scores, query=SchemaPattern)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The count and mean score of the combinations that fit a pattern."""
        with queries.read(self.actor, slug) as state:
            return answer(combinations.schema(state, self.filters))
