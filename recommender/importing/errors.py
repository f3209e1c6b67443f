"""What can go wrong: with a whole file, with one row, or with undoing an import."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class FileError(Exception):
    """The file is refused, and nothing of it is stored. `option` names the option that would settle it."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


class UndoError(Exception):
    """An import cannot be undone yet, and stays as it is."""


class Cause(TextChoices):
    """Why a row is skipped."""

    MALFORMED = "malformed", _("malformed row")
    NO_PRODUCT = "no-product", _("no product")
    UNKNOWN_PRODUCT = "unknown-product", _("unknown product")
    NO_CUSTOMER = "no-customer", _("no customer")
    BAD_ID = "bad-id", _("damaged or overlong id")
    BAD_EVENT = "bad-event", _("unknown kind of event")
    BAD_DATE = "bad-date", _("bad date")
    FUTURE = "future", _("date in the future")
    TOO_OLD = "too-old", _("older than purchases and ratings are kept")
    BAD_QUANTITY = "bad-quantity", _("bad quantity")
    BAD_PRICE = "bad-price", _("bad price")
    BAD_CURRENCY = "bad-currency", _("bad currency")
    BAD_RATING = "bad-rating", _("bad rating")
    FAULTY_ORDER = "faulty-order", _("discounted order with a faulty line")
    STRAY_LINE = "stray-line", _("line that was moved away from its order's first row")
    PART = "part", _("part of another line")
    FREE = "free", _("free of charge")
    PENDING = "pending", _("not paid or not approved")
    CANCELLED = "cancelled", _("cancelled or refunded")
    STRAY_RETURN = "stray-return", _("return with no known purchase")
    SUPERSEDED = "superseded", _("rated again later")
    OPTED_OUT = "opted-out", _("customer was erased or objects")


class RowError(Exception):
    """One row is skipped, because of this value."""

    def __init__(self, cause: Cause, value: str = "") -> None:
        self.cause, self.value = cause, printable(value)


def printable(value: str) -> str:
    """A cell as a message can quote it: short, and with nothing that a terminal would obey."""
    text = "".join(character if character.isprintable() else " " for character in value[:80]).strip()
    return text + "…" * (len(value) > 80)
