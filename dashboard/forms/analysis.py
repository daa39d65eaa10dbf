"""What an analysis can be asked."""

from django import forms

from dashboard.forms.base import Form

_LEVELS = [(str(level / 100), f"{level}%") for level in (80, 90, 95, 99)]


class WeightingForm(Form):
    confidence = forms.ChoiceField(label="Confidence", choices=_LEVELS, initial="0.95")


class LevelForm(WeightingForm):
    token = None  # type: ignore[assignment]


class ReplaysForm(Form):
    replays = forms.IntegerField(
        label="Replays", help_text="With 1,999, the smallest possible p is 0.0005.", initial=1999
    )


class SchemaForm(Form):
    token = None  # type: ignore[assignment]
    pattern = forms.CharField(label="Pattern", required=False)
