from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from recommender.experiments import lifecycle
from shop_demo.experiment import start_test, summary
from shop_demo.simulation import Behaviour, Outcome, SimulationError, simulate


class Command(BaseCommand):
    help = "Sends synthetic shoppers through the shop's pages. They browse, see widgets, click and buy."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--shoppers", type=int, default=200, metavar="N", help="how many (default: %(default)s)")
        add(
            "--conversion",
            type=float,
            default=Behaviour.conversion,
            help="the chance to buy without widgets (default: %(default)s)",
        )
        add(
            "--effect",
            type=float,
            default=Behaviour.effect,
            help="how much seeing a widget raises that chance: 0.5 is by half (default: 0)",
        )
        add("--placement", default="", metavar="SLUG", help="only this placement's widget has the effect")
        add("--seed", type=int, default=0, help="the same seed sends shoppers with the same wants")
        add(
            "--ab-test",
            action="store_true",
            help="test widgets against none meanwhile, and print the verdict",
        )

    def handle(self, *, shoppers: int, seed: int, verbosity: int, **options: Any) -> None:
        experiment = None
        try:
            behaviour = Behaviour(options["conversion"], options["effect"], options["placement"])
            if options["ab_test"]:
                experiment = start_test(behaviour.placement, behaviour.effect)
            visits = simulate(shoppers, behaviour, seed)
            outcomes = list(tqdm(visits, total=shoppers, leave=False, disable=None if verbosity else True))
        except SimulationError as error:
            raise CommandError(error) from None
        finally:
            if experiment:
                lifecycle.stop(experiment)
        if verbosity:
            self._report("saw a widget", [one for one in outcomes if one.saw_widget])
            self._report("saw none", [one for one in outcomes if not one.saw_widget])
            if experiment:
                self.stdout.write(summary(experiment))

    def _report(self, group: str, outcomes: list[Outcome]) -> None:
        if outcomes:
            clicks, orders = sum(one.clicks for one in outcomes), sum(one.bought for one in outcomes)
            self.stdout.write(
                f"{len(outcomes):,} synthetic shoppers {group}: "
                f"{clicks:,} clicks, {orders:,} orders ({orders / len(outcomes):.1%})."
            )
