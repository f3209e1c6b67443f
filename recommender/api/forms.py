"""The bodies that the API takes. Types are exact: a mistake in a client shows on its first call."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.core.validators import RegexValidator
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Rating
from recommender.models.base import KEY_LENGTH
from recommender.tracking.pages import MAX_READING_SECONDS
from recommender.tracking.rows import MAX_PRICE

MAX_BATCH = 100
MAX_QUANTITY = 10_000

PRODUCT_KINDS = ("view", "wishlist", "cart", "purchase")
LIST_KINDS = ("click", "seen")


class Text(serializers.CharField):
    def __init__(self, max_length: int = KEY_LENGTH, **options: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise ValidationError("Must be text.")
        return data


class Name(Text):
    """Many shops number their products and orders."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data) if type(data) is int else data)


class Customer(Text):
    default_validators = [RegexValidator(f"^{VISITOR_PREFIX}", "Is a visitor's key.", inverse_match=True)]


class Visitor(Text):
    default_validators = [RegexValidator(rf"^{VISITOR_PREFIX}[0-9a-f]{{32}}\Z", "Is no visitor's key.")]


class Number(serializers.Field):
    def __init__(self, low: float, high: float, **options: Any) -> None:
        super().__init__(**options)
        self.low, self.high = low, high

    def to_internal_value(self, data: Any) -> float:
        if type(data) not in (int, float) or not self.low <= data <= self.high:
            raise ValidationError(f"Must be a number from {self.low:g} to {self.high:g}.")
        return data


class Price(Number):
    """As text, it keeps every digit."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            return super().to_internal_value(data)
        RegexValidator(r"^[0-9]{1,13}(\.[0-9]{1,20})?\Z", 'Must be an amount such as "12.50".')(data)
        return data


class Time(serializers.Field):
    def to_internal_value(self, data: Any) -> datetime:
        try:
            if (time := datetime.fromisoformat(data.upper())).tzinfo:
                return time
        except (AttributeError, ValueError):
            pass
        example = datetime(2030, 1, 31, 9, 30, tzinfo=UTC).isoformat()
        raise ValidationError(f"Must be a time with its offset, such as {example}.")


class Flag(serializers.Field):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise ValidationError("Must be true or false.")
        return data


class Form(serializers.Serializer):
    """A null counts as a field left out. An unknown field is refused, as it is probably a misspelt one."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name for name in data if name not in self.fields]:
                raise ValidationError({unknown[0][:50]: f"Is none of: {', '.join(self.fields)}."})
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


class PersonForm(Form):
    customer = Customer(required=False)
    visitor = Visitor(required=False)


class EventForm(PersonForm):
    kind = serializers.ChoiceField([*PRODUCT_KINDS, *LIST_KINDS])
    idempotency_key = Text(required=False)
    time = Time(required=False)
    product = Name(required=False)
    token = Text(required=False)
    route = serializers.ChoiceField(["browsing", "search", "direct"], required=False)
    seconds = Number(0, MAX_READING_SECONDS, required=False)
    quantity = Number(0.001, MAX_QUANTITY, required=False)
    order = Name(required=False)
    line = Name(required=False)
    price = Price(0, MAX_PRICE, required=False)
    currency = Text(12, required=False)


class BatchForm(Form):
    events = EventForm(many=True, allow_empty=False, max_length=MAX_BATCH)  # type: ignore[call-arg]


class RatingForm(PersonForm):
    product = Name()
    rating = Number(-1e6, 1e6)
    review = Text(Rating.MAX_REVIEW, required=False, allow_blank=True)
    time = Time(required=False)


class TokenForm(Form):
    customer = Customer()


class JoinForm(TokenForm):
    visitor = Visitor()


class ObjectionForm(Form):
    objects_to_profiling = Flag()
    customer = Customer(required=False)


def check(name: str, field: serializers.Field, value: Any) -> Any:
    """One value from outside a body."""
    try:
        return field.run_validation(value)
    except ValidationError as error:
        raise ValidationError({name: error.detail}) from None
