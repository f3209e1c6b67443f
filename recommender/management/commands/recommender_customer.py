import json
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommender.identity.people import Subject, person_for_access
from recommender.management.people import add_person_argument, warn_of_left_out
from recommender.privacy import export_person


class Command(BaseCommand):
    help = "Prints all that we hold on a person, as JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        add_person_argument(parser)

    def handle(self, *, customer: str, **options: Any) -> str:
        warn_of_left_out(self, person_for_access(Subject.of(customer)).possible_keys)
        return json.dumps(export_person(customer), indent=2)
