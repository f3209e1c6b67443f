"""The bodies that the API takes. Types are exact: a mistake in a client shows on its first call."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.core.validators import RegexValidator
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from recommender.core.json_body import is_number_between
from recommender.identity.visitors import VISITOR_PATTERN, VISITOR_PREFIX
from recommender.models import Rating
from recommender.models.base import KEY_LENGTH
from recommender.tracking.pages import MAX_READING_SECONDS
from recommender.tracking.rows import MAX_PRICE

MAX_BATCH = 100
MAX_RANKED_PRODUCTS = 10_000
MAX_QUANTITY = 10_000

PRODUCT_KINDS = ("view", "wishlist", "unwishlist", "cart", "purchase", "refund")
ORDER_KINDS = ("purchase", "refund")
LIST_KINDS = ("click", "seen")


class TextField(serializers.CharField):
    def __init__(self, max_length: int = KEY_LENGTH, **options: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **options)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise ValidationError("Must be text.")
        return data


class IdField(TextField):
    """A product's, order's or line's id, as text or as a whole number."""

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(str(data) if type(data) is int else data)


class CustomerField(TextField):
    default_validators = [RegexValidator(f"^{VISITOR_PREFIX}", "Is a visitor's key.", inverse_match=True)]


class VisitorField(TextField):
    default_validators = [RegexValidator(rf"^{VISITOR_PATTERN}\Z", "Is no visitor's key.")]


class NumberField(serializers.Field):
    def __init__(self, low: float, high: float, **options: Any) -> None:
        super().__init__(**options)
        self.low, self.high = low, high

    def to_internal_value(self, data: Any) -> float:
        if not is_number_between(data, self.low, self.high):
            raise ValidationError(f"Must be a number from {self.low:g} to {self.high:g}.")
        return data


class WholeNumberField(NumberField):
    def to_internal_value(self, data: Any) -> int:
        if not is_number_between(data, self.low, self.high) or data != int(data):
            raise ValidationError(f"Must be a whole number from {self.low:g} to {self.high:g}.")
        return int(data)


class IdListField(serializers.Field):
    """Many ids. A `ListField` would take longer to check them than it takes to rank them."""

    def to_internal_value(self, data: Any) -> list[str]:
        if not isinstance(data, list) or len(data) > MAX_RANKED_PRODUCTS:
            raise ValidationError(f"Must be a list of no more than {MAX_RANKED_PRODUCTS} products.")
        if not all(type(one) in (str, int) for one in data):
            raise ValidationError("Each product must be text or a whole number.")
        return list(map(str, data))


class PriceField(NumberField):
    """An amount, as a number or as text. Text keeps every digit."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            return super().to_internal_value(data)
        RegexValidator(r"^[0-9]{1,13}(\.[0-9]{1,20})?\Z", 'Must be an amount such as "12.50".')(data)
        return data


class TimeField(serializers.Field):
    def to_internal_value(self, data: Any) -> datetime:
        try:
            if (time := datetime.fromisoformat(data.upper())).tzinfo:
                return time
        except (AttributeError, ValueError):
            pass
        example = datetime(2030, 1, 31, 9, 30, tzinfo=UTC).isoformat()
        raise ValidationError(f"Must be a time with its offset, such as {example}.")


class FlagField(serializers.Field):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            raise ValidationError("Must be true or false.")
        return data


class StrictSerializer(serializers.Serializer):
    """A null counts as a field left out. An unknown field is refused, as it is probably a misspelt one."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            if unknown := [name for name in data if name not in self.fields]:
                raise ValidationError({unknown[0][:50]: f"Is none of: {', '.join(self.fields)}."})
            data = {name: value for name, value in data.items() if value is not None}
        return super().to_internal_value(data)


class PersonSerializer(StrictSerializer):
    customer = CustomerField(required=False)
    visitor = VisitorField(required=False)


class EventSerializer(PersonSerializer):
    kind = serializers.ChoiceField([*PRODUCT_KINDS, *LIST_KINDS])
    idempotency_key = TextField(required=False)
    time = TimeField(required=False)
    product = IdField(required=False)
    token = TextField(required=False)
    route = serializers.ChoiceField(["browsing", "search", "direct"], required=False)
    seconds = NumberField(0, MAX_READING_SECONDS, required=False)
    quantity = NumberField(0.001, MAX_QUANTITY, required=False)
    order = IdField(required=False)
    line = IdField(required=False)
    price = PriceField(0, MAX_PRICE, required=False)
    currency = TextField(30, required=False)


class BatchSerializer(StrictSerializer):
    events = EventSerializer(many=True, allow_empty=False, max_length=MAX_BATCH)  # type: ignore[call-arg]


class RatingSerializer(PersonSerializer):
    product = IdField()
    rating = NumberField(-1e6, 1e6)
    review = TextField(Rating.MAX_REVIEW, required=False, allow_blank=True)
    time = TimeField(required=False)


class RankingSerializer(PersonSerializer):
    products = IdListField()
    relevance = NumberField(0, 1, default=0)
    offset = WholeNumberField(0, MAX_RANKED_PRODUCTS, default=0)
    count = WholeNumberField(1, MAX_RANKED_PRODUCTS, required=False)


class TokenSerializer(StrictSerializer):
    customer = CustomerField()


class JoinSerializer(TokenSerializer):
    visitor = VisitorField()


class ObjectionSerializer(StrictSerializer):
    objects_to_profiling = FlagField()
    customer = CustomerField(required=False)


def validate_parameter(name: str, field: serializers.Field, value: Any) -> Any:
    """Returns a validated query parameter or header. An error names it."""
    try:
        return field.run_validation(value)
    except ValidationError as error:
        raise ValidationError({name: error.detail}) from None
