"""What the index explorer is asked."""

from django import forms

from allocation.indices.bernoulli import MAX_DISCOUNT

_MOST_OUTCOMES = 1_000_000


def _count(label: str, initial: int) -> forms.IntegerField:
    return forms.IntegerField(label=label, initial=initial, min_value=0, max_value=_MOST_OUTCOMES)


def _imagined(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, initial=1, min_value=1e-3, max_value=_MOST_OUTCOMES)


class ExplorerForm(forms.Form):
    discount = forms.FloatField(label="Discount", initial=0.9, min_value=0, max_value=MAX_DISCOUNT)
    alpha = _imagined("Prior wins (alpha)")
    beta = _imagined("Prior losses (beta)")
    size = forms.IntegerField(label="Wins and losses up to", initial=9, min_value=1, max_value=20)
    a_wins = _count("A's wins", 9)
    a_losses = _count("A's losses", 6)
    b_wins = _count("B's wins", 1)
    b_losses = _count("B's losses", 1)
