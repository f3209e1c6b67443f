from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommender.conf import conf
from recommender.management.people import add_person_argument
from recommender.privacy import forget


class Command(BaseCommand):
    help = "Erases all that we hold on a person, and keeps it out of later imports and order syncs."

    def add_arguments(self, parser: CommandParser) -> None:
        add_person_argument(parser)

    def handle(self, *, customer: str, verbosity: int, **options: Any) -> None:
        if not (erased := forget(customer)):
            self.stderr.write(f"We hold nothing on {customer!r}. An account's key looks like 'user:42'.")
        elif verbosity:
            self.stdout.write(
                f"Erased {erased:,} rows. What models learnt from them goes within {conf.erasure_days} days."
            )
