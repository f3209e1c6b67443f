from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from recommender.importing import import_file


class Command(BaseCommand):
    help = "Loads orders, views and ratings from a file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        rows = import_file(Path(file))
        if options["verbosity"]:
            self.stdout.write(f"Read {rows:,} rows.")
