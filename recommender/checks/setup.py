"""Names every mistake in the set-up when the project starts."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.exceptions import FieldDoesNotExist
from django.db.models import IntegerField, Manager, QuerySet
from django.urls import NoReverseMatch, reverse
from django.utils.module_loading import import_string

from recommender.catalog import Catalog, get_catalog
from recommender.conf import conf
from recommender.core.django_internals import is_filterable_model_queryset, url_arguments

TAG = "recommender"

_TRACKING = "recommender.middleware.TrackingMiddleware"
_AUTHENTICATION = "django.contrib.auth.middleware.AuthenticationMiddleware"

Messages = Iterator[checks.CheckMessage]


@checks.register(TAG)
def check_set_up(**options: Any) -> list[checks.CheckMessage]:
    return [
        *_check_catalog(),
        *_check_middleware(),
        *_check_urls(),
        *_check_algorithms(),
        *_check_static_files(),
    ]


def _error(number: int, message: str, hint: str) -> checks.Error:
    return checks.Error(message, hint=hint, id=f"recommender.E{number:03}")


def warning(number: int, message: str, hint: str) -> checks.Warning:
    return checks.Warning(message, hint=hint, id=f"recommender.W{number:03}")


def _check_catalog() -> Messages:
    hint = "Set RECOMMENDER_CATALOG to the dotted path of your subclass of recommender.catalog.Catalog."
    if not conf.catalog or not isinstance(conf.catalog, str):
        yield _error(1, "RECOMMENDER_CATALOG is not set to a dotted path.", hint)
        return
    try:
        catalog: object = get_catalog()
    except Exception as error:
        yield _error(2, f"RECOMMENDER_CATALOG cannot be loaded: {error}", hint)
        return
    if not isinstance(catalog, Catalog):
        yield _error(3, f"{conf.catalog} is not a Catalog.", hint)
    elif not isinstance(getattr(catalog, "queryset", None), QuerySet | Manager):
        yield _error(4, f"{conf.catalog} has no queryset.", "Add `queryset = Product.objects.all()`.")
    elif not is_filterable_model_queryset(catalog.queryset.all()):
        message = "The catalogue's queryset must give all products as models, and allow a filter."
        yield _error(5, message, "Drop [:n], values() and union().")
    else:
        yield from _check_reference_field(catalog)
        yield from _check_variants(catalog)
        yield from _check_rating_scale(catalog)
        yield from _check_public_attributes(catalog)
        yield from _check_product_view(catalog)
        yield from _check_links(catalog)


def _check_reference_field(catalog: Catalog) -> Messages:
    model, name = catalog.queryset.model, catalog.reference_field
    if not _is_plain_field(model, name):
        message = f"reference_field {name!r} is not a plain field of {model.__name__}."
        hint = "Name the field that identifies a product in your files, such as 'sku', or 'pk'."
        yield _error(6, message, hint)


def _check_variants(catalog: Catalog) -> Messages:
    variants: object = catalog.variants
    hint = "Add `variants = Variant.objects.all()`. If variants are products too, define parent() instead."
    if variants is None:
        if catalog.variant_reference_field:
            yield _error(15, "variant_reference_field is set, but variants is not.", hint)
        return
    if not isinstance(variants, QuerySet | Manager) or not is_filterable_model_queryset(variants.all()):
        yield _error(15, "variants must be a queryset that gives models and allows a filter.", hint)
        return
    product_model = catalog.queryset.model._meta.concrete_model
    if issubclass(variants.model, product_model):
        yield _error(15, "variants must be of another model than the products.", hint)
        return
    yield from _check_variant_parent(catalog.variant_parent_field, variants.model, product_model)
    yield from _check_variant_reference(catalog, variants.model, product_model)


def _check_variant_parent(name: str, variant_model: Any, product_model: Any) -> Messages:
    for field in variant_model._meta.fields:
        is_the_relation = field.name == name and field.is_relation
        if is_the_relation and issubclass(product_model, field.related_model._meta.concrete_model):
            return
    message = f"variant_parent_field {name!r} is not a foreign key to {product_model.__name__}."
    yield _error(16, message, f"Name the field of {variant_model.__name__} that holds its product.")


def _check_variant_reference(catalog: Catalog, variant_model: Any, product_model: Any) -> Messages:
    name = catalog.variant_reference_field
    hint = f"Name the field of {variant_model.__name__} that identifies it in your files, such as 'sku'."
    both_go_by_id = name in ("pk", "id") and catalog.reference_field in ("pk", "id")
    if name and not _is_plain_field(variant_model, name):
        message = f"variant_reference_field {name!r} is not a plain field of {variant_model.__name__}."
        yield _error(17, message, hint)
    elif both_go_by_id and _has_numeric_id(variant_model) and _has_numeric_id(product_model):
        yield _error(18, "Products and variants are both named by their ids, so 12 could be either.", hint)


def _is_plain_field(model: Any, name: str) -> bool:
    try:
        return name == "pk" or not model._meta.get_field(name).is_relation
    except FieldDoesNotExist:
        return False


def _has_numeric_id(model: Any) -> bool:
    return isinstance(model._meta.pk, IntegerField)


def _check_rating_scale(catalog: Catalog) -> Messages:
    scale: object = catalog.rating_scale
    match scale:
        case (int() | float() as low, int() | float() as high) if low < high:
            pass
        case _:
            yield _error(7, f"rating_scale is {scale!r}.", "Give the lowest and the highest rating: (1, 5).")


def _check_public_attributes(catalog: Catalog) -> Messages:
    names = catalog.public_attributes
    if isinstance(names, str):
        yield _error(19, "public_attributes is text, not a list of names.", f"Write [{names!r}].")


def _check_product_view(catalog: Catalog) -> Messages:
    name = catalog.product_view
    if not name:
        hint = (
            "Set product_view to the URL name of your product page, or call track(request, 'view', product)."
        )
        yield warning(1, "The catalogue has no product_view, so views are not recorded.", hint)
        return
    arguments = url_arguments(name)
    has_default_lookup = type(catalog).view_lookup is Catalog.view_lookup
    if arguments is None:
        hint = "Use the name that you would pass to reverse(), with its namespace."
        yield _error(8, f"product_view {name!r} is not the name of a URL.", hint)
    elif has_default_lookup and not catalog.view_lookup(dict.fromkeys(arguments)):
        hint = "Name the URL's argument pk, slug or after a unique field, or override Catalog.view_lookup."
        yield _error(9, f"No argument of the URL {name!r} identifies a product.", hint)


def _check_links(catalog: Catalog) -> Messages:
    model = catalog.queryset.model
    if type(catalog).describe is Catalog.describe and not hasattr(model, "get_absolute_url"):
        hint = f"Add {model.__name__}.get_absolute_url(), or override Catalog.describe and give a url."
        yield warning(2, "Products have no address, so widgets cannot link to them.", hint)


def _check_middleware() -> Messages:
    ours = _middleware_position(_TRACKING)
    authentication = _middleware_position(_AUTHENTICATION)
    hint = f"Put {_TRACKING!r} in MIDDLEWARE, after {_AUTHENTICATION!r}."
    if ours is None:
        yield _error(10, "TrackingMiddleware is not installed.", hint)
    elif authentication is not None and ours < authentication:
        yield _error(11, "TrackingMiddleware comes before authentication.", hint)


def _middleware_position(path: str) -> int | None:
    """Returns where a middleware, or a subclass of it, is installed."""
    for position, installed in enumerate(settings.MIDDLEWARE):
        try:
            bases = getattr(import_string(installed), "__mro__", ())
        except ImportError:
            continue
        if any(f"{base.__module__}.{base.__name__}" == path for base in bases):
            return position
    return None


def _check_urls() -> Messages:
    try:
        reverse("recommender:widgets")
    except NoReverseMatch:
        hint = 'Add path("recommender/", include("recommender.urls")) to urlpatterns.'
        yield _error(12, "The app's URLs are not included, so widgets cannot load.", hint)


def _check_algorithms() -> Messages:
    """Looks for each module without importing it, as that would load numpy at start-up."""
    for name, path in conf.algorithms.items():
        try:
            found = find_spec(path.rpartition(".")[0]) is not None
        except (ImportError, ValueError, AttributeError):
            found = False
        if not found:
            hint = "RECOMMENDER_ALGORITHMS maps a name to the dotted path of an Algorithm class."
            yield _error(13, f"The algorithm {name!r} is not at {path!r}.", hint)


def _check_static_files() -> Messages:
    if settings.STATIC_URL is None:
        yield _error(14, "STATIC_URL is not set, so the widgets' script cannot load.", "Set it to 'static/'.")
