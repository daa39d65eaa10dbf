"""A simulation's tables, for a terminal."""

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from allocation.simulation import figures, inference_figures
from allocation.simulation.results import Simulation


def tables(simulation: Simulation) -> Group:
    """Something for a rich console to print."""
    shown = (
        figures.overview(simulation),
        figures.pulls(simulation),
        *inference_figures.tables(simulation),
    )
    lines = [_text(line) for line in (simulation.world, figures.verdict(simulation)) if line]
    return Group(*lines, *(part for table in shown for part in titled(table)))


def titled(source: figures.Table) -> list[Table | Text]:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(source.head):
        table.add_column(_text(heading), justify="right" if column else "left", overflow="fold")
    for row in source.rows:
        table.add_row(*map(_text, row))
    note = [Text(source.note, style="dim")] if source.note else []
    return [Text(f"\n{source.title}", style="bold"), table, *note]


def _text(words: str) -> Text:
    """Not a plain string, which rich would read as markup."""
    return Text(printable(words))


def printable(words: str) -> str:
    """A user's words, without the escapes that a terminal would act on."""
    return "".join(letter if letter.isprintable() else " " for letter in words)
