"""Finds products, brands, categories, attributes and customers by what the owner types."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, JsonResponse
from django.utils.translation import gettext as _

from recommender.admin.permissions import may
from recommender.catalog import get_catalog
from recommender.core.db import batched
from recommender.core.products import by_key, by_reference, parent_key, reference_of
from recommender.engine.filters import BUILT_IN_ATTRIBUTES, SEPARATOR, value_key
from recommender.engine.terms import Kind
from recommender.identity.accounts import accounts_of
from recommender.identity.addresses import address_digest, is_address, users_of_address
from recommender.identity.records import keys_with_history
from recommender.identity.visitors import VISITOR_PREFIX, customer_key
from recommender.models import Event, StoredProduct
from recommender.training.stored_products import copy_new_products

_MAX_MATCHES = 12
_MAX_CANDIDATES = 300
_MAX_TEXT_LENGTH = 200
_SMALL_CATALOG = 5000
_PERMISSIONS_TO_SEARCH = ("view_placement", "add_rule", "view_rule", "view_event", "view_rating")


class Match(NamedTuple):
    key: str
    label: str
    detail: str = ""


def search_view(request: HttpRequest) -> JsonResponse:
    kind = request.GET.get("kind", "")
    if kind not in _FINDERS:
        raise Http404
    if not any(may(request, permission) for permission in _PERMISSIONS_TO_SEARCH):
        raise PermissionDenied
    text = request.GET.get("q", "").replace("\0", "").strip()[:_MAX_TEXT_LENGTH]
    return JsonResponse({"matches": [match._asdict() for match in _FINDERS[kind](request, text)]})


def find_products(request: HttpRequest, text: str) -> list[Match]:
    """Returns matches by title or reference, an exact reference first. A variant gives its parent."""
    catch_up_with_catalog()
    exact = []
    if text:
        exact = [parent_key(product) for product in by_reference([text]).values()]
    first = []
    for key, product in by_key(exact).items():
        first.append(Match(key, get_catalog().describe(product).title, reference_of(product)))
    rows = (
        stored_products_like(text)
        .exclude(key__in=exact)
        .values_list("key", "title", "reference")[:_MAX_CANDIDATES]
    )
    others = sorted(map(Match._make, rows), key=lambda match: _closeness(text, match.label))
    return [*first, *others][:_MAX_MATCHES]


def _closeness(text: str, title: str) -> tuple[bool, bool, str]:
    """Titles that begin with the text sort first, and then those with a word that does."""
    text = text.casefold()
    title = title.casefold()
    return not title.startswith(text), f" {text}" not in title, title


def stored_products_like(text: str) -> QuerySet[StoredProduct]:
    words = (Q(title__icontains=word) | Q(reference__icontains=word) for word in text.split()[:8])
    return StoredProduct.objects.filter(*words, listed=True, parent="")


def catch_up_with_catalog() -> None:
    """Stores a copy of each new product. A large catalogue is left to training and the schedule."""
    size = get_catalog().queryset.order_by().values("pk")[: _SMALL_CATALOG + 1].count()
    if size <= _SMALL_CATALOG and size != StoredProduct.objects.filter(listed=True).count():
        copy_new_products()


def product_titles(keys: Iterable[str]) -> dict[str, str]:
    """Returns a title for every key, even that of a product which is gone."""
    keys = set(keys)
    titles: dict[str, str] = {}
    for batch in batched(keys):
        titles.update(StoredProduct.objects.filter(key__in=batch).values_list("key", "title"))
    for key, product in by_key(keys - titles.keys()).items():
        titles[key] = get_catalog().describe(product).title
    return {key: titles.get(key) or _("Product %s") % key for key in keys}


def _find_brands(request: HttpRequest, text: str) -> list[Match]:
    catch_up_with_catalog()
    found = StoredProduct.objects.filter(listed=True, brand__icontains=text).exclude(brand="")
    return _names(found.values_list("brand", flat=True).distinct()[:_MAX_MATCHES])


def _find_categories(request: HttpRequest, text: str) -> list[Match]:
    catch_up_with_catalog()
    has_text = Q(category_lines__icontains=text) | Q(filter_lines__contains=value_key(text))
    rows = StoredProduct.objects.filter(has_text, listed=True).values_list("category_lines", "also_in")
    paths_by_name = defaultdict(set)
    for lines, also_in in rows.distinct()[:1000]:
        for path in (StoredProduct.split(lines), *also_in):
            for end, name in enumerate(path, 1):
                paths_by_name[name].add(SEPARATOR.join(path[:end]))

    offered = set(paths_by_name)
    for paths in paths_by_name.values():
        if len(paths) > 1 or SEPARATOR.strip() in text:  # a name alone would not tell them apart
            offered |= paths
    return _names(name for name in offered if value_key(text) in value_key(name))


def _find_attributes(request: HttpRequest, text: str) -> list[Match]:
    catch_up_with_catalog()
    found = StoredProduct.objects.filter(listed=True, filter_lines__icontains=text)
    names = set(BUILT_IN_ATTRIBUTES)
    for attributes in found.values_list("attributes", flat=True)[:1000]:
        names.update(attributes)
    return _names(name for name in names if text.casefold() in name.casefold())


def _names(names: Iterable[str]) -> list[Match]:
    return [Match(name, name) for name in sorted(set(names))[:_MAX_MATCHES]]


def find_customers(request: HttpRequest, text: str) -> list[Match]:
    """Finds them by key or address or, for staff who may see accounts, by a part of a name or address."""
    if not (may(request, "view_event") or may(request, "view_rating")):
        raise PermissionDenied
    if not text:
        return recent_customers(request) if may(request, "view_event") else []
    if is_address(text):
        matches = find_by_address(request, text)
        if matches:
            return matches
    if keys_with_history([text]):
        return _customer_matches(request, [text])
    if not may_see_accounts(request):
        return []
    return _find_accounts(text)


def _find_accounts(text: str) -> list[Match]:
    """Returns the users whose name or address contains the text."""
    users = get_user_model()
    condition = Q()
    for field in users._meta.fields:
        if field.name in (users.USERNAME_FIELD, users.get_email_field_name()):
            condition |= Q((f"{field.name}__icontains", text))
    found = users._default_manager.filter(condition)[:_MAX_MATCHES]
    return [Match(customer_key(user), user.get_username(), customer_key(user)) for user in found]


def find_by_address(request: HttpRequest, address: str) -> list[Match]:
    """Returns the accounts, the files' ids and the keys that go with an address, in any letter case."""
    users = users_of_address(address_digest(address), address)
    keys = sorted(keys_with_history(users.spellings | users.file_ids))
    if may_see_accounts(request):
        keys = [*sorted(users.accounts), *keys]
    return _customer_matches(request, keys[:_MAX_MATCHES])


def _customer_matches(request: HttpRequest, keys: list[str]) -> list[Match]:
    return [Match(key, name, key) for key, name in customer_names(request, keys).items()]


def recent_customers(request: HttpRequest) -> list[Match]:
    buyers = Event.objects.filter(kind=Kind.PURCHASE).order_by("-time").values_list("person", flat=True)
    people = [person for person in dict.fromkeys(buyers[:100]) if person][:_MAX_MATCHES]
    return _customer_matches(request, people)


def customer_names(request: HttpRequest, keys: Iterable[str]) -> dict[str, str]:
    keys = list(keys)
    accounts = accounts_of(keys) if may_see_accounts(request) else {}
    return {key: accounts[key].get_username() if key in accounts else _plain_name(key) for key in keys}


def _plain_name(key: str) -> str:
    if key.startswith(VISITOR_PREFIX):
        return _("Guest %s") % key.removeprefix(VISITOR_PREFIX)[:8]
    return key


def may_see_accounts(request: Any) -> bool:
    meta = get_user_model()._meta
    return may(request, f"view_{meta.model_name}", meta.app_label)


_FINDERS: dict[str, Callable[[HttpRequest, str], list[Match]]] = {
    "product": find_products,
    "brand": _find_brands,
    "category": _find_categories,
    "attribute": _find_attributes,
    "customer": find_customers,
}
