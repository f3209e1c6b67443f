from typing import Any

from django.core.management.base import BaseCommand

from recommender.schedule.ticks import tick
from recommender.training.run_queue import next_run


class Command(BaseCommand):
    help = (
        "Does whatever is due: training, refreshing, rolling up and pruning. Run it every minute from cron."
    )

    def handle(self, **options: Any) -> None:
        tick()
        while run := next_run():
            from recommender.training.runs import try_to_execute

            if not try_to_execute(run):
                return
            if run.error:
                self.stderr.write(f"{run} failed. {run.error}")
