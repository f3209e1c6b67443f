"""The forms of the imports page."""

from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from recommender.importing.options import PRICES, TOTALS, Meaning
from recommender.importing.reading.statuses import status_key
from recommender.importing.report import StatusCount

MAX_UPLOAD_MB = 100

_MAIN_ROLES = {
    "customer_id": _("Customer"),
    "email": _("E-mail address"),
    "product_id": _("Product"),
    "timestamp": _("Date"),
    "order_id": _("Order"),
    "quantity": _("Quantity"),
    "price": _("Unit price"),
    "event": _("Kind of event"),
    "rating": _("Rating"),
}
_OTHER_ROLES = {
    "review": _("Review"),
    "time_of_day": _("Time of day"),
    "visitor_id": _("A guest's browser"),
    "line_subtotal": _("Line total before its discount"),
    "line_total": _("Line total"),
    "line_tax": _("Tax on the line"),
    "discount": _("Discount on the line"),
    "discount_percent": _("Discount in percent"),
    "order_discount": _("Discount on the order"),
    "order_subtotal": _("Order total before shipping"),
    "order_shipping": _("Shipping of the order"),
    "currency": _("Currency"),
    "status": _("Status"),
    "payment_status": _("Payment status"),
    "line_status": _("Status of the line"),
    "cancelled": _("Cancelled"),
    "cancelled_quantity": _("Quantity cancelled"),
    "parent_line": _("Line that this is part of"),
    "refunded": _("Quantity refunded"),
    "net_quantity": _("Quantity less refunds"),
    "order_total": _("Order total"),
    "order_refund": _("Amount refunded of the order"),
}
ROLES = _MAIN_ROLES | _OTHER_ROLES

_AUTOMATIC = ("", _("Automatic"))
_NONE = "-"
_STATUS = "status:"


class UploadForm(forms.Form):
    file = forms.FileField(label=_("File"))

    def clean_file(self) -> UploadedFile:
        file = self.cleaned_data["file"]
        if file.size > MAX_UPLOAD_MB * 2**20:
            message = _("The limit is %d MB. Compress it with gzip, or use the command recommender_import.")
            raise forms.ValidationError(message % MAX_UPLOAD_MB)
        return file


def _choice(label: Any, *choices: tuple[str, Any]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, required=False)


def _text(label: Any, example: str = "") -> forms.CharField:
    return forms.CharField(
        label=label, max_length=100, required=False, widget=forms.TextInput({"placeholder": example})
    )


class OptionsForm(forms.Form):
    """`importing.Options`, with a field for each role and for each status."""

    users = _choice(_("Match customers to accounts"))
    dates = _choice(
        _("01/02/2025 means"), _AUTOMATIC, ("day-first", _("1 February")), ("month-first", _("2 January"))
    )
    decimal = _choice(_("Decimal mark"), _AUTOMATIC, (".", _("Point: 1,234.50")), (",", _("Comma: 1.234,50")))
    event = _choice(
        _("Rows that name no event are"),
        _AUTOMATIC,
        ("purchase", _("Purchases")),
        ("view", _("Views")),
        ("cart", _("Cart additions")),
        ("wishlist", _("Wish-list additions")),
        ("rating", _("Ratings")),
        ("return", _("Returns")),
    )
    totals = _choice(
        _("Where prices and totals disagree"),
        ("", _("Ask")),
        (TOTALS, _("Believe the totals")),
        (PRICES, _("Believe the prices")),
    )
    guests = _text(_("Ids that stand for all guests"), "CASH, 9999")
    big_customer = forms.NullBooleanField(
        label=_("One customer has very many orders"),
        required=False,
        widget=forms.Select(choices=[("", _("Ask")), (True, _("That is right"))]),
    )
    currency = _text(_("Currency of the prices"), "NOK")
    scale = _text(_("Scale of the ratings"), "1-10")
    date = _text(_("Date of rows that have none"), "2025-01-31")
    encoding = _text(_("Encoding"), "cp1252")
    sheet = _text(_("Sheet of the workbook"))

    def __init__(self, data: Any = None, *, options: dict[str, Any]) -> None:
        columns = {f"column_{role}": name or _NONE for role, name in options.get("columns", {}).items()}
        initial = options | columns | {"guests": ", ".join(options.get("guests", []))}
        super().__init__(data, initial=initial, label_suffix="")
        self._answers: dict[str, str] = options.get("statuses", {})
        self._status_counts: list[StatusCount] = []
        for name in data or ():
            if name.startswith(_STATUS):
                self.fields[name] = _choice("", *Meaning.choices)
        self.fields["users"].choices = [("", _("No, keep the file's ids")), *_account_fields()]  # type: ignore[attr-defined]
        for role, label in ROLES.items():
            # Any text passes: the importer says if the file has no such column.
            self.fields[f"column_{role}"] = forms.CharField(
                label=label, required=False, strip=False, widget=forms.Select
            )
        self.offer([], {})

    def offer(self, header: list[str], places: dict[str, int]) -> None:
        """Fills the lists of columns, and says which were found."""
        names = [(name, name[:60]) for name in dict.fromkeys(header) if name.strip()]
        for role in ROLES:
            found = f"✓ {header[places[role]]}" if role in places else _("Not found")
            guess = _AUTOMATIC if f"column_{role}" in self.initial else ("", found)
            self.fields[f"column_{role}"].widget.choices = [guess, (_NONE, _("None")), *names]

    def ask(self, counts: list[StatusCount]) -> None:
        """Adds a choice of meaning for each status in the file."""
        self._status_counts = counts
        for count in counts:
            key = status_key(count.word)
            default: Any = _("Choose…")
            if key in self._answers:
                default = _("Automatic")
            elif count.meaning:
                default = f"✓ {Meaning(count.meaning).label}"
            self.fields[_STATUS + key] = _choice(count.word, ("", default), *Meaning.choices)
            self.initial[_STATUS + key] = self._answers.get(key, "")

    def statuses(self) -> list[tuple[StatusCount, forms.BoundField]]:
        return [(count, self[_STATUS + status_key(count.word)]) for count in self._status_counts]

    def options(self) -> dict[str, Any]:
        values = {name: self.cleaned_data[name] for name in self.base_fields}
        values["guests"] = [guest.strip() for guest in values["guests"].split(",") if guest.strip()]
        values["big_customer"] = bool(values["big_customer"])
        values["columns"] = {}
        for role in ROLES:
            if name := self.cleaned_data[f"column_{role}"]:
                values["columns"][role] = "" if name == _NONE else name
        answers = dict(
            self._answers
        )  # a page lists only so many statuses, and none while columns are missing
        for name, meaning in self.cleaned_data.items():
            if name.startswith(_STATUS):
                answers[name.removeprefix(_STATUS)] = meaning
        values["statuses"] = {word: meaning for word, meaning in answers.items() if meaning}
        return values

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self.base_fields]

    def main_columns(self) -> list[forms.BoundField]:
        return [self[f"column_{role}"] for role in _MAIN_ROLES]

    def other_columns(self) -> list[forms.BoundField]:
        return [self[f"column_{role}"] for role in _OTHER_ROLES]


def _account_fields() -> list[tuple[str, Any]]:
    model: Any = get_user_model()
    names = {model.get_email_field_name(), model.USERNAME_FIELD, model._meta.pk.name}
    fields = (field for field in model._meta.concrete_fields if field.name in names)
    return [(field.name, _("By %s") % field.verbose_name) for field in fields]
