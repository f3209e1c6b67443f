"""Loads a shop's own files of orders, views and ratings. Its table reader serves other files too."""

from recommender.importing.errors import FileError
from recommender.importing.options import Options
from recommender.importing.reading.numbers import Numbers
from recommender.importing.reading.words import bare, clean
from recommender.importing.report import Report
from recommender.importing.running import import_file
from recommender.importing.tables import Table, open_table, plain
from recommender.importing.undoing import clean_up, undo

__all__ = [
    "FileError",
    "Numbers",
    "Options",
    "Report",
    "Table",
    "bare",
    "clean",
    "clean_up",
    "import_file",
    "open_table",
    "plain",
    "undo",
]
