from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from time import monotonic
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.servers.basehttp import get_internal_wsgi_application, run
from django.db import transaction
from django.urls import reverse

from recommender.models import Placement
from recommender.reports.totals import roll_up
from shop_demo import background
from shop_demo.experiment import seed_finished_test
from shop_demo.logins import Login, fresh_logins
from shop_demo.models import Product
from shop_demo.synthetic.history import make_shop

_ROW_LENGTH = 5  # products that fill a row of the shop's pages
_CAROUSEL_LENGTH = 2 * _ROW_LENGTH


class Command(BaseCommand):
    help = "Sets up the demo shop, on synthetic data or on your files, trains it and serves it on localhost."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--products", type=Path, metavar="FILE", help="a catalogue to show instead of the synthetic one")
        add("--events", type=Path, metavar="FILE", help="its orders, views or ratings")
        add("--port", type=int, default=8000, help="0 takes any free one (default: %(default)s)")
        add("--no-serve", action="store_true", help="set up, print the logins and stop")
        add("--small", action="store_true", help="a tenth of the synthetic history, and no background work")
        add("--reset", action="store_true", help="first delete everything in the demo's database")

    def handle(self, *, products: Path | None, events: Path | None, port: int, **options: Any) -> None:
        for path in (products, events):
            if path and not path.is_file():
                raise CommandError(f"There is no file {path}.")
        if not 0 <= port < 2**16:
            raise CommandError("The port must be from 0 to 65535.")
        self._prepare_database(options["reset"])
        if products or events:
            self._load(products, events)
        elif not Product.objects.exists():
            self._make_up(options["small"])
        self._train()
        if options["no_serve"]:
            self._print(fresh_logins())
        else:
            # The schedule prunes old views, and those may be all that an events file holds.
            self._serve(port, with_background=Product.objects.are_synthetic() and not options["small"])

    def _prepare_database(self, reset: bool) -> None:
        with self._step(f"Preparing {settings.DEMO_HOME}"):
            call_command("migrate", verbosity=0)
            if reset:
                call_command("flush", interactive=False, verbosity=0)
                rmtree(settings.RECOMMENDER_CACHE_DIR, ignore_errors=True)
            if not Product.objects.exists():
                Placement.objects.update(count=_ROW_LENGTH)
                Placement.objects.filter(slug="trending").update(count=_CAROUSEL_LENGTH)

    def _make_up(self, small: bool) -> None:
        with self._step("Making synthetic products and a year of history"), transaction.atomic():
            make_shop(0.1 if small else 1)
            seed_finished_test()

    def _load(self, products: Path | None, events: Path | None) -> None:
        if Product.objects.are_synthetic():
            raise CommandError(
                "This demo holds the synthetic shop, which would mix with your data. "
                "Add --reset to replace it, or set SHOP_DEMO_HOME to another folder."
            )
        if not (products or Product.objects.exists()):
            raise CommandError("Events need their products. Add --products FILE.")
        for command, path in (("demo_load_products", products), ("recommender_import", events)):
            if path:
                call_command(command, str(path), stdout=self.stdout)

    def _train(self) -> None:
        """A shop with no model still serves its fallback lists."""
        with self._step("Training"):
            try:
                call_command("recommender_train", verbosity=0)
            except CommandError as error:
                self.stderr.write(str(error))
            roll_up()

    def _serve(self, port: int, with_background: bool) -> None:
        def announce(bound: object) -> None:
            self._print(fresh_logins())
            site, overview = f"http://localhost:{bound}", reverse("admin:recommender_salestotal_changelist")
            self.stdout.write(f"Shop:  {site}/\nAdmin: {site}{overview}")
            self.stdout.write("Press Ctrl+C to stop.")
            self.stdout.flush()
            if with_background:
                background.start()

        try:
            with suppress(KeyboardInterrupt):
                run("127.0.0.1", port, get_internal_wsgi_application(), threading=True, on_bind=announce)
        except OSError as error:
            raise CommandError(
                f"Cannot serve on port {port}: {error.strerror}. Choose another with --port."
            ) from None

    def _print(self, logins: list[Login]) -> None:
        width = max(len("Username"), *(len(login.username) for login in logins))
        self.stdout.write(f"\n  {'Username':{width}}  Password")
        for login in logins:
            self.stdout.write(f"  {login.username:{width}}  {login.password}  {login.note}")
        self.stdout.write("")

    @contextmanager
    def _step(self, title: str) -> Iterator[None]:
        self.stdout.write(f"{title}...", ending=" ")
        self.stdout.flush()
        started = monotonic()
        yield
        self.stdout.write(f"{monotonic() - started:.1f} s")
