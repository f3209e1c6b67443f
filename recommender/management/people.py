"""The argument that names a person."""

from argparse import ArgumentTypeError

from django.core.management.base import CommandParser


def add_person_argument(parser: CommandParser) -> None:
    parser.add_argument("customer", type=_key, help="a key, such as user:42, or an id from an imported file")


def _key(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("the key is empty")
    return text
