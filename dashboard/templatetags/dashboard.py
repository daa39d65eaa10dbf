"""`dashboard.wording`, for templates."""

from datetime import datetime

from django import template
from django.utils.html import format_html

from dashboard import wording
from dashboard.charts.colours import colour_of

register = template.Library()

register.filter(colour_of)
for _name in (
    "advised",
    "amount",
    "as_read",
    "chance",
    "count_of",
    "name_of",
    "policy_title",
    "roughly",
    "signed",
    "span",
    "level",
    "belief",
):
    register.filter(getattr(wording, _name))


@register.filter
def moment(when: datetime | None) -> str:
    if when is None:
        return wording.NOTHING
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), wording.moment(when))
