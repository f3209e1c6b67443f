"""The accounts that `manage.py demo` hands out. Each run gives them new passwords."""

from secrets import token_hex
from typing import NamedTuple

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db.models import Count

from recommender.models import Event
from shop_demo.models import Product
from shop_demo.recommendations import IMPORTED_PREFIX
from shop_demo.synthetic.goods import tastes


class Login(NamedTuple):
    username: str
    password: str
    note: str


def fresh_logins() -> list[Login]:
    """Returns the logins of the admin and of a few shoppers."""
    shoppers = _synthetic_shoppers() if Product.objects.are_synthetic() else _imported_shoppers()
    admin = _create_accounts({"admin": "runs the shop"}, is_staff=True, is_superuser=True)
    return admin + _create_accounts(shoppers)


def _create_accounts(notes: dict[str, str], **rights: bool) -> list[Login]:
    """Creates or updates an account for each username, all with one new password."""
    password = token_hex(8)
    fields = {"password": make_password(password), **rights}
    for username in notes:
        User.objects.update_or_create(fields, username=username)
    return [Login(username, password, note) for username, note in notes.items()]


def _synthetic_shoppers() -> dict[str, str]:
    return {taste: f"a synthetic shopper who favours {department}" for department, taste in tastes().items()}


def _imported_shoppers(count: int = 4) -> dict[str, str]:
    """Returns notes by username for the busiest imported customers whose favourite products differ."""
    imported = Event.objects.filter(batch__isnull=False, person__regex=r"^[A-Za-z0-9_.-]{1,100}$")
    busiest = imported.values("person").annotate(events=Count("pk")).order_by("-events", "person")
    favourites: dict[Product, str] = {}
    for person in busiest.values_list("person", flat=True)[: count * 5]:
        products = imported.filter(person=person).values("product").annotate(events=Count("pk"))
        favourite = Product.objects.filter(pk=products.order_by("-events")[0]["product"]).first()
        if favourite is not None:
            favourites.setdefault(favourite, person)
    chosen = list(favourites.items())[:count]
    return {IMPORTED_PREFIX + person: f"from the file, fond of {product}" for product, person in chosen}
