"""How far a trial's stopping rules have got."""

from django.db import models

from trials.models.trial import Trial


class Look(models.Model):
    """The latest look, so that the rules are not tried more often than the design says."""

    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True)
    outcomes = models.BigIntegerField(default=0, help_text="How many counted then.")
    first_act = models.IntegerField(null=True, help_text="The first version that a rule made.")

    def __str__(self) -> str:
        return f"look after {self.outcomes} outcomes"
