"""The tag's options that say how a list is shown. They have no effect on which products it holds."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.apps import apps
from django.db.models import Model
from django.utils.functional import Promise, SimpleLazyObject
from django.utils.safestring import SafeString

from recommender.core import encryption
from recommender.serving.errors import InvalidRequestError

LAYOUTS = ("grid", "carousel", "bundle")


@dataclass(frozen=True)
class Display:
    layout: str = "grid"
    add_to_cart: bool = False
    show_more: bool = False
    is_continued: bool = False  # "Show more" asked for this list
    for_members: bool = False  # the page needs a login, and so does a list that continues this one
    product: str = ""  # the key of the tag's `product`
    variables: dict[str, Any] = field(default_factory=dict)  # the caller's own, for their template

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise InvalidRequestError(
                f"There is no layout {self.layout!r}. Choose from: {', '.join(LAYOUTS)}."
            )

    @property
    def has_cart_forms(self) -> bool:
        return self.add_to_cart or self.layout == "bundle"

    @property
    def has_controls(self) -> bool:
        """Whether the widget needs controls.js."""
        return self.has_cart_forms or self.show_more or self.layout == "carousel"

    def to_json(self) -> dict[str, Any]:
        """Returns the values that are set. Variables are encrypted, as the template may not show them."""
        defaults = vars(Display())
        values = {name: value for name, value in vars(self).items() if value != defaults[name]}
        if self.variables:
            packed = {name: _pack(name, value) for name, value in self.variables.items()}
            values["variables"] = encryption.encrypt(packed)
        return values

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Display":
        packed = encryption.decrypt(values["variables"]) if "variables" in values else {}
        variables = {name: _unpack(*pair) for name, pair in packed.items()}
        return cls(**{**values, "variables": variables})


def _pack(name: str, value: Any) -> tuple[str, Any]:
    """Returns a variable as its kind and a JSON value."""
    if isinstance(value, Model):
        return "instance", [value._meta.label, str(value.pk)]
    if isinstance(value, Promise):
        value = str(value)
    if isinstance(value, SafeString):
        return "html", value
    if isinstance(value, Decimal):
        return "decimal", str(value)
    if value is None or isinstance(value, str | int | float):
        return "plain", value
    if isinstance(value, list | tuple):
        return "list", [_pack(name, member) for member in value]
    if isinstance(value, dict):
        return "dict", [[_pack(name, key), _pack(name, member)] for key, member in value.items()]
    raise InvalidRequestError(
        f"A placeholder cannot hold the variable {name!r}, which is a {type(value).__name__}. "
        "Pass text, a number, a model instance, or a list or dictionary of those. Or add inline=True."
    )


def _unpack(kind: str, value: Any) -> Any:
    if kind == "instance":
        label, primary_key = value
        return SimpleLazyObject(lambda: apps.get_model(label)._default_manager.filter(pk=primary_key).first())
    if kind == "html":
        return SafeString(value)
    if kind == "decimal":
        return Decimal(value)
    if kind == "list":
        return [_unpack(*member) for member in value]
    if kind == "dict":
        return {_unpack(*key): _unpack(*member) for key, member in value}
    return value
