from datetime import timedelta
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from trials.models import Heartbeat


class Command(BaseCommand):
    help = "Exit with 1 unless a worker has done its round in the last minute."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not Heartbeat.objects.filter(seen_at__gt=timezone.now() - timedelta(minutes=1)).exists():
            raise CommandError("No worker has been seen. Are Redis, a worker and beat running?")
