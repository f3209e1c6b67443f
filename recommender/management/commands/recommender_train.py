from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from recommender.core.algorithm_config import UnknownAlgorithmError, algorithm_class
from recommender.management.progress import progress_bar
from recommender.models import ModelVersion, Run
from recommender.schedule.ticks import clean_up_imports
from recommender.training.plans import configs_of, plan
from recommender.training.runs import execute


class Command(BaseCommand):
    help = "Pulls new orders, trains what the placements need, evaluates it and publishes it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--algorithm", metavar="NAME", help="train this one instead")

    def handle(self, *, algorithm: str | None, verbosity: int, **options: Any) -> None:
        try:
            if algorithm:
                algorithm_class(algorithm)
        except UnknownAlgorithmError as error:
            raise CommandError(error) from None
        clean_up_imports()
        run = plan(configs_of(algorithm) if algorithm else None)
        with progress_bar(self, verbosity) as show:
            execute(run, show)
        if verbosity:
            self._report(run)
        if run.error:
            raise CommandError(run.error)

    def _report(self, run: Run) -> None:
        self.stdout.write(
            f"Read {run.events:,} events of {run.customers:,} customers and {run.products:,} products."
        )
        for version in run.versions.order_by("pk"):
            style = (
                self.style.SUCCESS if version.status == ModelVersion.Status.PUBLISHED else self.style.WARNING
            )
            outcome = style(f"{version.algorithm}: {version.get_status_display()}")
            self.stdout.write(f"{outcome} ({version.seconds:.1f} s). {version.message}".strip())
            for purpose, figures in version.notes.get("validation", {}).items():
                self.stdout.write(f"  {purpose}: NDCG@10 {figures['ndcg']:.4f} on the most recent history")
