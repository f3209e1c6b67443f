import json
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.core.algorithm_config import UnknownAlgorithmError, algorithm_class
from recommender.core.db import atomic
from recommender.management.comparisons import comparison_lines
from recommender.management.progress import progress_bar
from recommender.models import Comparison
from recommender.training.plans import plan_comparison
from recommender.training.runs import execute

_LONGEST_LIST = 100


class Command(BaseCommand):
    help = "Compares algorithms on this shop's own history, and keeps the result for the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
        parser.add_argument("--algorithm", metavar="NAME", help="only these; by default, all", **many)
        parser.add_argument("--count", metavar="N", type=int, help="lengths of list; by default, 10", **many)
        parser.add_argument("--json", dest="as_json", action="store_true", help="print every figure as JSON")

    def handle(
        self, *, algorithm: list[str], count: list[int], as_json: bool, verbosity: int, **_: Any
    ) -> None:
        try:
            for name in algorithm:
                algorithm_class(name)
        except UnknownAlgorithmError as error:
            raise CommandError(error) from None
        if not all(1 <= length <= _LONGEST_LIST for length in count):
            raise CommandError(f"--count must be from 1 to {_LONGEST_LIST}.")
        with atomic():
            run = plan_comparison(algorithm)
            comparison = Comparison.objects.create(run=run, counts=sorted(set(count)) or [10])
        with progress_bar(self, 0 if as_json else verbosity) as show:
            execute(run, show)
        run.refresh_from_db()
        comparison.refresh_from_db()
        if not comparison.finished:
            comparison.delete()
            raise CommandError(run.error)
        if as_json:
            self.stdout.write(json.dumps(comparison.result, indent=1))
        elif verbosity:
            self.stdout.write("\n".join(comparison_lines(comparison)))
