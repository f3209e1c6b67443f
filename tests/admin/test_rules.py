import pytest

from recommender.models import Click, Event, Rule
from recommender.serving import recommend
from tests.admin.pages import logged, url, words
from tests.helpers import impressions, skus
from tests.shop.models import Product


@pytest.fixture
def add(admin_client, products):
    return lambda **form: words(admin_client.post(url("rule_add"), {"enabled": "on"} | form, follow=True))


@pytest.fixture
def find(admin_client, products):
    def find(kind, text):
        matches = admin_client.get(url("search"), {"kind": kind, "q": text}).json()["matches"]
        return [match["label"] for match in matches]

    return find


def test_search_works_before_any_training(find, products):
    Product.objects.create(sku="V1", slug="v1", title="Tea box, red", parent=products["tea-1"])

    assert find("product", "box TEA") == find("product", "V1") == ["Tea box"]
    assert find("product", "%") == []
    assert find("brand", "gar") == ["Garden & Co"]
    assert find("category", "b") == ["Bike"]


def test_a_pin_acts_at_once_and_is_logged(add, trained):
    assert "Pin “Bike set” Everywhere Active" in add(action="pin", product_search="bike-9")
    assert skus(recommend("for-you"))[0] == "bike-9"
    assert logged() == ["Added."]


def test_several_companions_at_once(add, products):
    picks = [products["bike-8"].pk, products["paint-2"].pk]
    page = add(action="companion", beside=products["tea-1"].pk, product=picks)

    assert "Show “Paint brush” beside “Tea box”" in page
    assert skus(recommend("bought-together", products=[products["tea-1"]]))[:2] == ["bike-8", "paint-2"]


def test_what_an_action_hides_does_not_narrow_it(add, products):
    page = add(action="cap", limit=2, product=products["tea-1"].pk, brand="Tea & Co", max_price="junk")

    assert "Show at most 2 products from any one category" in page
    assert Rule.objects.values_list("product", "brand", "max_price").get() == ("", "", None)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"action": "pin"}, "Pick a product, a brand, a category or an attribute."),
        ({"action": "pin", "product_search": "tea"}, "Several match “tea”"),
        ({"action": "pin", "product_search": "zebra"}, "Nothing matches “zebra”"),
        ({"action": "pin", "product": "999999"}, "no longer in the shop"),
        ({"action": "price", "min_price": 9, "max_price": 2}, "below the lowest"),
        ({"action": "bury", "brand": "x", "starts": "2030-01-02T00:00", "ends": "2030-01-01T00:00"}, "after"),
        ({"action": "shout"}, "Select a valid choice"),
    ],
)
def test_a_wrong_rule_is_explained(add, form, message):
    assert message in add(**form)
    assert not Rule.objects.exists()


def test_a_rule_that_cannot_act_says_why(add):
    Product.objects.filter(sku="tea-1").update(in_stock=False)

    assert "until that product is available" in add(action="pin", product_search="tea-1")
    assert "tea-1" not in skus(recommend("for-you", count=40))
    assert "Check the spelling" in add(action="boost", brand="Tee & Co")
    assert "Boost products by tea & co Everywhere Active" in add(action="boost", brand="tea & co")


def test_the_list_searches_and_switches(admin_client, add):
    add(action="block", product_search="paint-9")
    add(action="boost", category="Garden", starts="2099-01-01T09:00")
    found = words(admin_client.get(url("rule_changelist"), {"q": "paint"}))
    assert "Block “Paint set”" in found
    assert "Boost products" not in found
    assert "From 1 Jan 2099, 09:00 Scheduled" in words(admin_client.get(url("rule_changelist")))
    assert "paint-9" not in skus(recommend("for-you"))

    ticked = {"action": "turn_off", "index": 0, "_selected_action": Rule.objects.first().pk}
    admin_client.post(url("rule_changelist"), ticked)

    assert "paint-9" in skus(recommend("for-you"))
    assert logged()[-1] == "Turned off."


def test_changing_a_rule(admin_client, add, products):
    add(action="pin", product_search="tea-1")
    form = {"action": "block", "product": products["tea-1"].pk, "enabled": "on"}

    page = words(admin_client.post(url("rule_change", Rule.objects.get().pk), form, follow=True))

    assert "Saved: Block “Tea box”" in page
    assert logged()[-1] == "Changed Action."


class TestPreview:
    def test_it_shows_reasons_and_rules_and_records_nothing(self, admin_client, add, trained):
        add(action="pin", product_search="bike-9")
        add(action="block", product_search="tea-0")
        events = Event.objects.count()

        page = words(admin_client.get(url("preview"), {"customer": "c4", "right": "trending"}))

        assert "Automatic In use 1 B Bike set Picked by us Pin “Bike set” £50.00" in page
        assert "Trending 1 B Bike set" in page
        assert "Left out by your rules Tea kit Block “Tea kit”" in page
        assert (Event.objects.count(), len(impressions()), Click.objects.count()) == (events, 0, 0)

    @pytest.mark.parametrize("name", ["Garden", "Paint"])
    def test_a_made_up_history(self, admin_client, trained, name):
        query = {"placement": "discover", "bought_search": f"{name.lower()}-0"}
        assert f"In use 1 {name[0]} {name} " in words(admin_client.get(url("preview"), query))

    def test_a_product(self, admin_client, trained, products):
        assert "Pick a product" in words(admin_client.get(url("preview"), {"placement": "similar"}))
        query = {"placement": "similar", "products": products["bike-1"].pk, "right": "content"}
        page = words(admin_client.get(url("preview"), query))
        assert "In use 1 B Bike" in page
        assert "Similar keywords It has no model yet" in page


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ({"action": "block", "attribute": "gender", "value": "Men"}, "Block products whose gender is Men"),
        (
            {"action": "only", "attribute": "margin", "comparison": "gte", "value": "0.5"},
            "Show only products whose margin is at least 0.5 Everywhere Active",
        ),
        (
            {"action": "favour", "attribute": "margin", "strength": 40},
            "Favour a high margin, with strength 40",
        ),
        ({"action": "same", "attribute": "gender", "value": "x"}, "the same gender as the page’s product"),
        ({"action": "dearer"}, "dearer than the page’s product Everywhere Active"),
        ({"action": "cap", "attribute": "brand", "limit": 2}, "at most 2 products of any one brand"),
        ({"action": "boost", "attribute": "gender", "value": "mem"}, "We know of no such product"),
        ({"action": "block", "attribute": "gendre", "value": "men"}, "No product has this attribute."),
        ({"action": "block", "attribute": "gender"}, "Give a value for the attribute."),
        ({"action": "bury", "attribute": "margin", "comparison": "lte", "value": "x"}, "Give one number"),
        ({"action": "favour", "attribute": "margin"}, "Give a strength"),
        ({"action": "favour", "attribute": "gender", "strength": 40}, "This attribute is not a number."),
        ({"action": "same"}, "Name an attribute."),
    ],
)
def test_rules_on_attributes(with_attributes, add, form, said):
    assert said in add(**form)


def test_search_offers_further_categories_paths_and_attributes(with_attributes, find):
    Product.objects.filter(sku="tea-1").update(category="Outlet > Tea")
    assert find("category", "few") == ["Last few"]
    assert find("category", "tea") == ["Outlet > Tea", "Shop > Tea", "Tea"]
    assert find("attribute", "MAR") == ["margin"]


def test_a_rule_that_empties_its_lists_says_so(add):
    assert "Empties its lists" not in add(action="only", brand="Tea & Co")

    page = add(action="only", brand="Bike & Co")

    assert "Empties its lists" in page
    assert "No product passes both this rule and another" in page


@pytest.mark.parametrize("by_brand", [False, True])
def test_a_pin_that_a_filter_keeps_out_says_so(add, products, by_brand):
    add(action="only", brand="Tea & Co")
    target = {"brand": "Bike & Co"} if by_brand else {"product": products["bike-1"].pk}

    assert "Another rule keeps it out" in add(action="pin", **target)


def test_each_new_rule_is_logged_although_the_first_picked_product_has_one(add, products):
    keys = [products[sku].pk for sku in ("tea-1", "tea-2", "tea-3")]
    add(action="block", product=keys[:1])

    add(action="block", product=keys)

    assert len(logged()) == Rule.objects.count() == 3
