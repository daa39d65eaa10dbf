"""`dashboard.wording` and `dashboard.markup`, for templates."""

from datetime import datetime

from django import template
from django.utils.html import format_html

from dashboard import markup, wording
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
for _name in ("swatch", "whisker_cell", "flow_cells", "flow_rows", "chance_rows"):
    register.filter(getattr(markup, _name))
register.simple_tag(markup.estimate_rows)


@register.filter
def moment(when: datetime | None) -> str:
    if when is None:
        return wording.NOTHING
    return format_html('<time datetime="{}">{}</time>', when.isoformat(), wording.moment(when))
