from typing import Any

from django import forms

from shop_demo.models import Product

MAX_REVIEW_LENGTH = 2000


class BrowseForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    category = forms.CharField(required=False, strip=False)


class AddForm(forms.Form):
    product = forms.ModelChoiceField(Product.objects.published())
    quantity = forms.IntegerField(min_value=1)


class ChangeForm(AddForm):
    quantity = forms.IntegerField(min_value=0)


class MultilineField(forms.CharField):
    """Counts a line break as one character, as a browser's `maxlength` does, although it sends two."""

    def to_python(self, value: Any) -> str:
        text = super().to_python(value) or ""
        return text.replace("\r\n", "\n")


class ReviewForm(forms.Form):
    rating = forms.IntegerField(
        min_value=1, max_value=5, error_messages={"required": "Give one to five stars."}
    )
    text = MultilineField(required=False, max_length=MAX_REVIEW_LENGTH)
