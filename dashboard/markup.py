"""The HTML that a report repeats for every arm, where a template is too slow for 10,000 arms."""

from collections.abc import Callable, Iterable

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from allocation.design import ArmDesign, Design
from allocation.engine import Counts
from allocation.inference.answers import ArmAnalysis
from dashboard.charts.colours import colour_of
from dashboard.charts.intervals import Whisker
from dashboard.results import Row, Tables
from dashboard.wording import amount, belief, name_of, signed, span
from trials.queries import Standing


def swatch(arm: ArmDesign, number: int) -> SafeString:
    """Its name, beside its colour."""
    return format_html('<span class="arm series-{}">{}</span>', colour_of(number), name_of(arm))


def whisker_cell(whisker: Whisker) -> SafeString:
    """It holds nothing but figures."""
    zero, ends, point, shapes = whisker.zero, whisker.ends, whisker.point, ""
    if zero is not None:
        shapes += f'<line class="zero" x1="{zero}%" x2="{zero}%" y1="-3" y2="23"/>'
    if ends:
        shapes += f'<line x1="{ends[0]}%" x2="{ends[1]}%" y1="10" y2="10"/>'
    if point is not None:
        shapes += f'<circle class="solid" cx="{point}%" cy="10" r="4.5"/>'
    svg = f'<svg class="whisker" aria-hidden="true" height="20" width="100%">{shapes}</svg>'
    return mark_safe(f'<td class="drawn">{svg}</td>')


def flow_cells(counts: Counts) -> SafeString:
    flow = counts.allocated, counts.void, counts.pending, counts.missing, counts.observed
    return mark_safe("".join(map(_count_cell, flow)))


def flow_rows(standings: Iterable[Standing]) -> SafeString:
    rows = ((swatch(each.design, at), flow_cells(each.counts)) for at, each in enumerate(standings))
    return format_html_join("\n", '<tr><th scope="row">{}</th>{}</tr>', rows)


def estimate_rows(tables: Tables, design: Design, differences: bool) -> SafeString:
    def cells(row: Row) -> SafeString:
        outcomes = row.found.observed if isinstance(row.found, ArmAnalysis) else row.found.outcomes
        return format_html(
            '{}<td class="number"><b>{}</b></td><td class="number range">{}</td>{}',
            whisker_cell(row.whisker),
            (signed if differences else amount)(row.estimate, design),
            span(row.interval, design),
            "" if differences else _count_cell(outcomes),
        )

    return _rows(tables.differences if differences else tables.means, tables.control, cells)


def chance_rows(tables: Tables, design: Design) -> SafeString:
    def cells(row: Row) -> SafeString:
        assert isinstance(row.found, ArmAnalysis)
        return format_html(
            '<td class="drawn"><svg aria-hidden="true" viewBox="0 0 1 16" '
            'preserveAspectRatio="none" height="16" width="100%">'
            '<rect class="track" width="1" y="1" height="14"/>'
            '<rect class="solid" width="{}" y="1" height="14"/></svg></td>'
            '<td class="number"><b>{}</b></td><td class="number">{}</td>',
            f"{row.found.chance_best or 0:.4f}",
            belief(row.found.chance_best),
            amount(row.found.expected_loss, design),
        )

    return _rows(tables.means, tables.control, cells)


def _rows(
    rows: Iterable[Row], control: ArmDesign | None, cells: Callable[[Row], SafeString]
) -> SafeString:
    return format_html_join(
        "\n",
        '<tr class="series-{}"><th scope="row">{}</th>{}</tr>',
        ((colour_of(row.number), _heading(row, control), cells(row)) for row in rows),
    )


def _heading(row: Row, control: ArmDesign | None) -> str:
    heading = swatch(row.arm, row.number)
    if row.arm is control:
        heading += mark_safe(' <span class="badge">Control</span>')
    if row.arm.retired:
        heading += mark_safe(' <span class="badge">Retired</span>')
    if isinstance(row.found, ArmAnalysis):
        if count := row.found.not_randomised:
            heading += format_html(" <small>{} not randomised</small>", f"{count:,}")
    elif because := row.found.no_estimate_because:
        heading += format_html('<small class="line">{}</small>', because)
    return heading


def _count_cell(count: int) -> SafeString:
    return SafeString(f'<td class="number">{count:,}</td>')
