"""Form fields that are filled by search. Without the script, a text that has one match does as well."""

from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommender.admin import search
from recommender.models.base import KEY_LENGTH

_MAX_PICKS = 50


class SearchText(NamedTuple):
    """Text that was typed into the search box and sent without picking a match."""

    text: str


class Picker(forms.Widget):
    """A search box with a chip for each pick. Its value is a list of keys, perhaps with a `SearchText`."""

    template_name = "admin/recommender/parts/picker.html"
    field: "PickField"

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list:
        keys = [key.replace("\0", "") for key in data.getlist(name) if key]
        text = data.get(f"{name}_search", "").replace("\0", "").strip()
        return [*keys, SearchText(text)] if text else keys

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False

    def use_required_attribute(self, initial: Any) -> bool:
        return False

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        values = _as_list(value)[: _MAX_PICKS + 1]
        # An add form takes its initial values from the query string, and PostgreSQL refuses NUL.
        keys = [one.replace("\0", "") for one in values if isinstance(one, str)]
        names = self.field.names(keys)
        return super().get_context(name, "", attrs) | {
            "field": self.field,
            "picked": [(key, names[key]) for key in keys],
            "typed": next((one.text for one in values if isinstance(one, SearchText)), ""),
        }


class PickField(forms.Field):
    """Cleans to a key or, with `many`, to a list of them."""

    widget = Picker
    kind: str
    placeholder: Any
    request: HttpRequest

    def __init__(self, *, many: bool = False, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)
        self.many = many

    def find(self, text: str) -> list[search.Match]:
        raise NotImplementedError

    def names(self, keys: list[str]) -> dict[str, str]:
        raise NotImplementedError

    def to_python(self, value: Any) -> Any:
        keys = []
        for item in value:
            key = self._only_match(item) if isinstance(item, SearchText) else item
            if key not in keys:
                keys.append(key)
            if len(keys) > _MAX_PICKS or len(key) > KEY_LENGTH:
                raise forms.ValidationError(_("Pick up to %d from the list.") % _MAX_PICKS)
        if self.many:
            return keys
        return keys[-1] if keys else ""

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _as_list(initial) != _as_list(data)

    def _only_match(self, typed: SearchText) -> str:
        """Returns the key of the one exact match, or else of the one match that there is."""
        matches = self.find(typed.text[:KEY_LENGTH])
        if not matches:
            raise forms.ValidationError(_("Nothing matches “%s”.") % typed.text)
        exact = [match for match in matches if typed.text in (match.label, match.detail)]
        best = exact or matches
        if len(best) > 1:
            raise forms.ValidationError(_("Several match “%s”. Pick one from the list.") % typed.text)
        return best[0].key


class ProductField(PickField):
    kind = "product"
    placeholder = _("Search by name or code")

    def find(self, text: str) -> list[search.Match]:
        return search.find_products(self.request, text)

    def names(self, keys: list[str]) -> dict[str, str]:
        return search.product_titles(keys)


class CustomerField(PickField):
    kind = "customer"
    placeholder = _("User name, e-mail or key")

    def find(self, text: str) -> list[search.Match]:
        return search.find_customers(self.request, text)

    def names(self, keys: list[str]) -> dict[str, str]:
        return search.customer_names(self.request, keys)


class PickingForm(forms.BaseForm):
    """What a user may find depends on who they are, so a form with a `PickField` takes the request."""

    request: HttpRequest

    def __init__(self, request: HttpRequest, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.request = request
        for field in self.fields.values():
            if isinstance(field, PickField):
                field.request = request
                field.widget.field = field


def suggesting(kind: str) -> forms.TextInput:
    """Returns a text box that offers the catalogue's brands or categories."""
    return forms.TextInput({"data-suggest": kind, "autocomplete": "off"})


def date_input() -> forms.DateInput:
    return forms.DateInput({"type": "date"}, "%Y-%m-%d")


def _as_list(value: Any) -> list:
    if isinstance(value, list):
        return value
    return [value] if value else []
