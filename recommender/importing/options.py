"""What the owner can say about a file."""

from dataclasses import dataclass, field

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

PRICES, TOTALS = "prices", "totals"


class Meaning(TextChoices):
    """What an order's status can mean."""

    PAID = "paid", _("paid")
    UNPAID = "unpaid", _("not paid")
    CANCELLED = "cancelled", _("cancelled or refunded")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a file does not say for itself. Each is empty unless given."""

    columns: dict[str, str] = field(default_factory=dict)  # role -> header; "" leaves the role out
    statuses: dict[str, str] = field(default_factory=dict)  # word -> a value of `Meaning`
    event: str = ""  # the kind of rows that name none
    users: str = ""  # the field of the user model that customer ids are matched to
    guests: list[str] = field(default_factory=list)  # customer ids that stand for nobody
    big_customer: bool = False  # whether one customer really has placed a large share of the orders
    totals: str = ""  # what counts where they disagree: "prices" or "totals"
    dates: str = ""  # "day-first" or "month-first"
    date: str = ""  # for rows that have none
    decimal: str = ""  # "." or ","
    currency: str = ""  # of prices that have no sign, or one that several currencies use
    scale: str = ""  # of the file's ratings, such as "1-10"
    encoding: str = ""
    sheet: str = ""
