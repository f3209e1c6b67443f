from typing import Any

from django.core.management.base import BaseCommand

from recommender.privacy import prune


class Command(BaseCommand):
    help = "Deletes the events and models that are past their time. The schedule does this by itself."

    def handle(self, *, verbosity: int, **options: Any) -> None:
        deleted = [f"{name}: {count:,}" for name, count in prune().items() if count]
        if verbosity:
            self.stdout.write(f"Deleted {', '.join(deleted) or 'nothing'}.")
