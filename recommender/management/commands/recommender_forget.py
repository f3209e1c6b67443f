from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommender.conf import conf
from recommender.identity.people import Subject, person_for_opt_out
from recommender.management.people import add_person_argument, warn_of_left_out
from recommender.privacy import forget
from recommender.privacy.uploads import discard_uploads


class Command(BaseCommand):
    help = "Erases all that we hold on a person, and keeps it out of later imports and order syncs."

    def add_arguments(self, parser: CommandParser) -> None:
        add_person_argument(parser)

    def handle(self, *, customer: str, verbosity: int, **options: Any) -> None:
        warn_of_left_out(self, person_for_opt_out(Subject.of(customer)).possible_keys)
        erased = forget(customer)
        discard_uploads()
        if not erased:
            self.stderr.write(f"We hold nothing on {customer!r}. An account's key looks like 'user:42'.")
        elif verbosity:
            self.stdout.write(
                f"Erased {erased:,} rows. What models learnt from them goes within {conf.erasure_days} days."
            )
