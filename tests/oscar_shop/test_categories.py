"""Oscar's categories and attributes, with no set-up."""

import pytest
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.core.loading import get_model

from recommender.catalog import get_catalog
from recommender.models import Rule
from recommender.serving import recommend
from tests.helpers import load_widgets

pytestmark = pytest.mark.django_db(transaction=True)


def titles(**options):
    return sorted(one.product.title for one in recommend("trending", count=20, **options))


def test_a_second_category_has_its_widget_and_its_rules(client, shelf):
    sale, kitchen_sale = create_from_breadcrumbs("Sale"), create_from_breadcrumbs("Home > Sale")
    shelf["Mug"].categories.add(sale)
    shelf["Tray"].categories.add(kitchen_sale)

    assert titles(category=sale) == ["Mug"]
    assert titles(category="sale") == titles(category=[sale, kitchen_sale]) == ["Mug", "Tray"]
    (html,) = load_widgets(client, sale.get_absolute_url())
    assert html.count("product_pod") == 1
    assert "Mug" in html

    Rule.objects.create(action="block", category="Sale")
    assert {"Mug", "Tray"}.isdisjoint(titles())


def test_attributes_include_those_of_children_in_stock(shelf):
    group = get_model("catalogue", "AttributeOptionGroup").objects.create(name="Choices")
    options = {name: group.options.create(option=name) for name in ("S", "M", "Linen", "Wool")}
    attributes = shelf["Shirt"].product_class.attributes
    size = attributes.create(name="Size", code="size", type="option", option_group=group)
    fabric = attributes.create(name="Fabric", code="fabric", type="multi_option", option_group=group)
    fabric.save_value(shelf["Shirt"], [options["Linen"], options["Wool"]])
    attributes.create(name="Weight", code="weight", type="float").save_value(shelf["Shirt"], 0.2)
    for name in "SM":
        size.save_value(shelf[f"Shirt {name}"], options[name])

    catalog = get_catalog()
    for shirt in (catalog.queryset.get(title="Shirt"), shelf["Shirt"]):
        found = catalog.describe(shirt).attributes
        assert (found["fabric"], sorted(found["size"]), found["weight"]) == (
            ["Linen", "Wool"],
            ["M", "S"],
            0.2,
        )
    assert titles(where={"size": "s", "fabric": "wool"}) == ["Shirt"]

    shelf["Shirt S"].stockrecords.update(num_in_stock=0)
    assert titles(where={"size": "S"}) == []
