"""A trial at a glance."""

from django.http import HttpResponse

from dashboard import attention, reasons
from dashboard.charts import over_time
from dashboard.charts.bars import bars
from dashboard.charts.beliefs import beliefs
from dashboard.views import combinations
from dashboard.visits import Visit, trial_view
from trials import history, queries
from trials.access import Right

_MOST_ARMS = 10


@trial_view(Right.READ, Right.TAKE_PART)
def overview(visit: Visit) -> HttpResponse:
    if not visit.may(Right.READ):
        return visit.go("allocate")
    state, design = visit.state, visit.state.design
    if visit.request.headers.get("Seen-Position") == str(state.trial.position):
        return HttpResponse(status=204)
    if design.space:
        return combinations.overview(visit)
    standings, moments = queries.present_standings(state), history.moments(state)
    ranking, headline = reasons.ranked(design, standings), reasons.headline(state, standings)
    shown = reasons.top_with(ranking, _MOST_ARMS, headline.arm)
    return visit.page(
        "overview",
        headline=headline,
        notices=list(attention.notices(state, standings)),
        observed=sum(standing.counts.observed for standing in standings),
        pending=sum(standing.counts.pending for standing in standings),
        bars=bars(standings, shown),
        beliefs=beliefs(design, standings, shown),
        charts=over_time.arm_charts(design, moments, ranking),
        gain=over_time.gain(design, moments, standings),
    )
