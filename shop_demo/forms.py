from django import forms

from shop_demo.models import Product, Review


class BrowseForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    category = forms.CharField(required=False, strip=False)


class AddForm(forms.Form):
    product = forms.ModelChoiceField(Product.objects.all())
    quantity = forms.IntegerField(min_value=1)


class ChangeForm(AddForm):
    quantity = forms.IntegerField(min_value=0)


class ReviewForm(forms.ModelForm):
    class Meta:
        model = Review
        fields = ["rating", "text"]
