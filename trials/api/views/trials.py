"""Trials and the versions of their design."""

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from allocation.design import TrialDesign
from trials import queries
from trials.api import answers
from trials.api.answers import TrialAnswer, VersionAnswer
from trials.api.base import View, answer
from trials.api.schema import documented
from trials.inputs import TrialChange, TrialCopy
from trials.services.amendments import amend_trial
from trials.services.trials import copy_trial, create_trial, delete_trial


class _TrialView(View):
    def show(self, slug: str, status: int = 200) -> HttpResponseBase:
        with queries.read(self.actor, slug) as state:
            return answer(answers.trial(state.trial), status)


class Trials(_TrialView):
    @documented("list_trials", returns=TrialAnswer, paged=True)
    def get(self, request: Request) -> HttpResponseBase:
        """Those that the caller may read, newest first."""
        trials = queries.visible_trials(self.actor)
        self.no_filters()
        return self.page(trials, "-id", lambda rows: [answers.trial(row) for row in rows])

    @documented("create_trial", TrialDesign, TrialAnswer, [201])
    def post(self, request: Request) -> HttpResponseBase:
        """A slug and arms are enough. It is running at once, unless it is a draft."""
        return self.show(create_trial(self.actor, self.body, self.once), 201)


class OneTrial(_TrialView):
    @documented("get_trial", returns=TrialAnswer)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Its status, settings and progress."""
        return self.show(slug)

    @documented("amend_trial", TrialChange, TrialAnswer)
    def patch(self, request: Request, slug: str) -> HttpResponseBase:
        """Change its status or name or, with `version`, its design."""
        amend_trial(self.actor, slug, self.body)
        return self.show(slug)

    @documented("delete_trial", statuses=[204])
    def delete(self, request: Request, slug: str) -> HttpResponseBase:
        """Delete a draft or archived trial, with its whole record."""
        delete_trial(self.actor, slug)
        return HttpResponse(status=204)


class Copies(_TrialView):
    @documented("copy_trial", TrialCopy, TrialAnswer, [201])
    def post(self, request: Request, slug: str) -> HttpResponseBase:
        """A new trial with this one's design and none of its record."""
        return self.show(copy_trial(self.actor, slug, self.body, self.once), 201)


class Versions(View):
    @documented("list_versions", returns=VersionAnswer, paged=True)
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        """Who changed what and why, oldest first."""
        with queries.read(self.actor, slug) as state:
            amendments = state.trial.amendments.all()
        self.no_filters()
        return self.page(amendments, "version", lambda rows: [answers.version(r) for r in rows])
