from django.db import models


class Trial(models.Model):
    slug = models.SlugField(unique=True)
    allocated = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.slug


class Arm(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE)
    key = models.CharField(max_length=200)
    allocated = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.key


class Allocation(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE)
    arm = models.ForeignKey(Arm, models.CASCADE)
    subject = models.CharField(max_length=200)
    sequence = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("trial", "subject", name="baseline_once")]

    def __str__(self) -> str:
        return self.subject
