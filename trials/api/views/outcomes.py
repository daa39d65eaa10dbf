"""Reporting outcomes, and putting them right."""

from django.http import HttpResponseBase
from rest_framework.request import Request

from trials import queries
from trials.api import answers
from trials.api.answers import Acknowledgement, AllocationAnswer, OutcomeAnswer
from trials.api.base import View, answer, listing
from trials.api.schema import documented, list_of, object_of
from trials.inputs import Correction, Erasure, OutcomeFilter, Report, ReportBatch
from trials.services.corrections import correct, erase_subject
from trials.services.outcomes import report, report_batch


class Outcomes(View):
    checks_key_in_commit = True

    @documented("list_outcomes", returns=OutcomeAnswer, query=OutcomeFilter, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """The outcome log, oldest first: reports, expiries and corrections."""
        with queries.read(self.actor, slug) as state:
            log = queries.outcome_log(state, self.filters)
            return self.page(log, "number", lambda rows: answers.outcomes(rows, state))

    @documented("report_outcome", Report, Acknowledgement, [201, 200])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """An equal repeat gets 200 and counts once. A different value gets 409."""
        done = report(self.actor, slug, self.body, self.once)
        return answer(answers.acknowledgements(done, [self.body])[0], 201 if done.created else 200)


class OutcomeBatches(View):
    checks_key_in_commit = True

    @documented(
        "report_outcomes", ReportBatch, object_of(outcomes=list_of(Acknowledgement)), [201, 200]
    )
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """All of them are recorded, or none. 200 if none is new."""
        done = report_batch(self.actor, slug, self.body, self.once)
        shown = answers.acknowledgements(done, self.body["outcomes"])
        return answer({"outcomes": shown}, 201 if done.created else 200)


class Corrections(View):
    @documented(
        "correct_outcome", Correction, object_of(allocations=list_of(AllocationAnswer)), [201, 200]
    )
    def post(self, request: Request, slug: str, id: str) -> HttpResponseBase:
        """The policy follows at once, and the log keeps what was there. 200 if nothing changes."""
        done = correct(self.actor, slug, id, self.body, self.once)
        shown = answers.allocations(done.allocations, done.design, done.ids)
        return listing("allocations", shown, 201 if done.created else 200)


class Erasures(View):
    @documented("erase_subject", Erasure, AllocationAnswer)
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """Forget a subject's id. Its allocation and outcome still count."""
        done = erase_subject(self.actor, slug, self.body, self.once)
        return answer(answers.allocations(done.allocations, done.design, done.ids)[0])
