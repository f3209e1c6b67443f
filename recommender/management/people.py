"""What the commands about one person share."""

from argparse import ArgumentTypeError
from collections.abc import Collection

from django.core.management.base import BaseCommand, CommandParser

from recommender.identity.records import keys_with_history


def add_person_argument(parser: CommandParser) -> None:
    help_text = "a key such as user:42, an e-mail address, or an id from an imported file"
    parser.add_argument("customer", type=_key, help=help_text)


def _key(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("the key is empty")
    return text


def warn_of_left_out(command: BaseCommand, possible_keys: Collection[str]) -> None:
    """Names the records that share an address with the person, but may be someone else's."""
    keys = sorted(keys_with_history(possible_keys))
    if keys:
        command.stderr.write(
            f"Left out the records under {', '.join(map(repr, keys))}, such as imported or guest orders. "
            "They share this person's address, but may be someone else's. "
            "Run the command for each that you know to be the same person."
        )
