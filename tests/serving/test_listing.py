import random
import re
from datetime import timedelta

import pytest
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import F
from django.db.models.signals import post_init
from django.template import engines
from django.utils import timezone

from recommender import privacy
from recommender.engine.terms import Kind, Route
from recommender.experiments import lifecycle
from recommender.models import Click, Enrolment, Event, Placement, Rule, SavedRanking, StoredProduct
from recommender.serving import rank
from recommender.serving.listing.request import MAX_PRODUCTS
from recommender.testing import reset
from tests.helpers import impressions, links, shown, the_impression
from tests.shop.models import CodeProduct, Product

BY_SKU = Product.objects.order_by("sku")


def skus(products):
    return [product.sku for product in products]


def ranges(names):
    return {name.partition("-")[0] for name in names}


def view(person, product):
    Event.objects.create(person=person, product=product.pk, kind=Kind.VIEW)


def page_of(client, number=1, **options):
    return shown(client.get("/department/", {"page": number}, **options).text)


@pytest.mark.usefixtures("trained")
class TestOrder:
    def test_each_customer_gets_all_the_products_with_their_own_range_first(self):
        for customer, name in {"c0": "tea", "c1": "garden", "c2": "bike"}.items():
            ranked = skus(rank(BY_SKU, customer=customer))

            assert sorted(ranked) == skus(BY_SKU.all())
            assert ranges(ranked[:5]) == {name}

    def test_a_stranger_gets_what_sells_first(self):
        ranked = skus(rank(BY_SKU.reverse(), customer="nobody"))

        assert ranked == skus(rank(BY_SKU.reverse()))
        assert max(int(sku[-1]) for sku in ranked[:4]) < min(int(sku[-1]) for sku in ranked[-4:])

    @pytest.mark.parametrize("algorithm", ["item-cf", "content"])
    def test_other_algorithms_order_it_too(self, algorithm, train):
        placement = Placement.objects.get(slug="listing")
        placement.algorithm = algorithm
        placement.save()
        train("--algorithm", algorithm)

        ranked = skus(rank(BY_SKU, customer="c0"))

        assert sorted(ranked) == skus(BY_SKU.all())
        assert ranges(ranked[:3]) == {"tea"}

    def test_any_collection_comes_back_as_its_own_items(self):
        expected = list(rank(BY_SKU, customer="c0"))
        primary_keys = [product.pk for product in expected]
        union = Product.objects.filter(price__lt=20).union(Product.objects.filter(price__gte=20))

        for products in (list(BY_SKU.all()), iter(BY_SKU.all()), Product.objects, union, BY_SKU[:100]):
            assert list(rank(products, customer="c0")) == expected
        assert list(rank(BY_SKU.values_list("pk", flat=True), customer="c0")) == primary_keys
        assert sorted(skus(rank(BY_SKU[5:25], customer="c0"))) == skus(BY_SKU[5:25])
        assert list(rank(Product.objects.none(), customer="c0")) == []

    def test_it_is_indexed_like_a_list(self):
        whole = list(rank(BY_SKU, customer="c0"))

        for index in (0, -1, slice(3, 9), slice(-5, None), slice(9, 3), slice(None, None, -2), slice(38, 99)):
            assert rank(BY_SKU, customer="c0")[index] == whole[index]
        with pytest.raises(IndexError):
            rank(BY_SKU, customer="c0")[40]

    def test_only_the_page_is_loaded_and_it_keeps_its_annotations(self):
        loaded = []

        def note(instance, **signal):
            loaded.append(instance)

        post_init.connect(note, Product)
        try:
            page = Paginator(rank(BY_SKU.annotate(double=2 * F("price")), customer="c0"), 6).page(2)
        finally:
            post_init.disconnect(note, Product)

        assert len(loaded) == 6
        assert [product.double for product in page] == [2 * product.price for product in page]

    def test_variants_take_their_parents_place(self, products, train):
        for sku in ("tea-0", "bike-0"):
            Product.objects.create(sku=f"{sku}-xl", slug=f"{sku}-xl", title="XL", parent=products[sku])
        train()
        variants = BY_SKU.exclude(parent=None)

        assert skus(rank(variants, customer="c0")) == ["tea-0-xl", "bike-0-xl"]
        assert skus(rank(list(variants), customer="c0")) == ["tea-0-xl", "bike-0-xl"]

    def test_relevance_is_a_prior(self):
        def places_of_tea(relevance):
            ranked = skus(rank(BY_SKU, customer="c0", relevance=relevance))
            return sum(place for place, sku in enumerate(ranked) if sku.startswith("tea"))

        assert places_of_tea(0) < places_of_tea(0.5) < places_of_tea(1)
        assert list(rank(BY_SKU, customer="c0", relevance=1)) == list(BY_SKU.all())

    def test_products_past_the_limit_keep_their_order(self, products):
        unknown = list(range(MAX_PRODUCTS - 1))
        last = [products[sku].pk for sku in ("tea-5", "bike-0", "tea-0")]

        ranked = list(rank(unknown + last, customer="c0"))

        assert ranked == [last[0], *unknown, *last[1:]]

    def test_a_querysets_page_may_cross_the_limit(self, monkeypatch):
        for module in ("results", "sources"):
            monkeypatch.setattr(f"recommender.serving.listing.{module}.MAX_PRODUCTS", 15)
        pages = Paginator(rank(BY_SKU, customer="c1"), 10)

        ranked = [product for page in pages for product in page]

        assert ranked == [*rank(BY_SKU[:15], customer="c1"), *BY_SKU[15:]]
        assert ranked[0].sku.startswith("garden")


@pytest.mark.usefixtures("trained")
class TestPaging:
    @pytest.mark.parametrize("seed", range(3))
    def test_no_product_is_repeated_or_skipped_whatever_a_guest_views(self, client, products, seed):
        draw = random.Random(seed)
        seen = []
        for number in range(1, 6):
            seen += page_of(client, number)
            for sku in draw.sample(sorted(products), 3):
                client.get(f"/products/{sku}/")
            reset()  # the next page comes from another worker

        assert sorted(seen) == sorted(products)

    @pytest.mark.parametrize("headers", [{}, {"Sec-GPC": "1"}])
    def test_it_outlasts_a_new_model(self, client, products, train, headers):
        seen = page_of(client, headers=headers)
        for number in range(100):
            Event.objects.create(person=f"c{number}", product=products["paint-9"].pk, kind=Kind.PURCHASE)
        train()
        for number in range(2, 6):
            seen += page_of(client, number, headers=headers)

        assert sorted(seen) == sorted(products)
        assert "paint-9" in page_of(client, headers=headers)

    def test_it_outlasts_a_sign_in(self, client, products):
        client.get("/products/bike-3/")
        seen = page_of(client)
        for sku in ("tea-7", "tea-8", "tea-9"):
            client.get(f"/products/{sku}/")
        client.get("/login/ann/")
        for number in range(2, 6):
            seen += page_of(client, number)

        assert sorted(seen) == sorted(products)

    def test_it_outlasts_a_change_of_the_products(self, products):
        before = skus(rank(BY_SKU, customer="c0"))
        first = skus(rank(BY_SKU, customer="c0")[:10])
        for sku in ("bike-7", "bike-8", "bike-9"):
            view("c0", products[sku])

        rest = skus(rank(BY_SKU.exclude(sku=before[-1]), customer="c0")[10:])

        assert first + rest == before[:-1]

    def test_coming_back_from_a_product_finds_the_page_unchanged(self, client):
        first = page_of(client)
        client.get(f"/products/{first[-1]}/")

        assert page_of(client) == first

    def test_the_first_page_follows_what_was_viewed_elsewhere(self, client):
        assert "paint-9" not in page_of(client)
        client.get("/products/paint-9/")

        assert ranges(page_of(client)[:4]) == {"paint"}

    def test_a_later_visit_starts_afresh_and_old_orders_are_pruned(self, client):
        first = page_of(client)
        page_of(client, 2)
        client.get("/products/paint-9/")
        assert page_of(client) == first

        SavedRanking.objects.update(time=timezone.now() - timedelta(hours=1))
        assert page_of(client) != first

        privacy.prune()
        assert SavedRanking.objects.count() == 1
        SavedRanking.objects.update(time=timezone.now() - timedelta(hours=3))
        privacy.prune()
        assert not SavedRanking.objects.exists()


@pytest.mark.usefixtures("trained")
class TestPrivacy:
    def test_someone_who_refuses_gets_the_common_order_and_leaves_no_trace(self, client):
        client.get("/products/paint-9/")
        client.cookies["consent"] = "no"

        response = client.get("/department/")

        assert shown(response.text) == skus(rank(BY_SKU))[:8]
        assert "rec=" not in response.text
        assert not impressions()
        assert not SavedRanking.objects.exclude(person="").exists()

    def test_a_personal_page_stays_out_of_shared_caches(self, client):
        client.get("/products/paint-9/")
        response = client.get("/department/cached/")

        assert "private" in response["Cache-Control"]
        assert shown(type(client)().get("/department/cached/").text) != shown(response.text)

    def test_an_erasure_deletes_the_saved_order(self):
        assert rank(BY_SKU, customer="c0")[:5]
        assert privacy.export_person("c0")["savedrankings"]

        privacy.forget("c0")

        assert not SavedRanking.objects.exists()


class TestFailure:
    def test_an_untrained_shop_keeps_its_order(self, client, products):
        assert page_of(client, 2) == skus(BY_SKU[8:16])

    def test_a_placement_that_is_off_leaves_the_page_alone(self, client, trained):
        Placement.objects.filter(slug="listing").update(enabled=False)

        response = client.get("/department/")

        assert shown(response.text) == skus(BY_SKU[:8])
        assert "Cache-Control" not in response
        assert not response.cookies

    def test_a_broken_catalogue_gives_the_shops_order(self, client, trained, forgiving, settings, caplog):
        settings.RECOMMENDER_CATALOG = "tests.shop.catalog.Missing"

        assert page_of(client, 2) == skus(BY_SKU[8:16])
        assert "Could not" in caplog.text

    def test_bad_input_is_logged_and_gives_the_shops_order(self, trained, forgiving, caplog):
        CodeProduct.objects.bulk_create(CodeProduct(code=str(product.pk)) for product in BY_SKU.all())
        others = CodeProduct.objects.order_by("-pk")

        assert list(rank(others, customer="c0")) == list(others)
        assert "not the catalogue's" in caplog.text
        assert list(rank(BY_SKU, customer="c0", relevance=2)) == list(BY_SKU.all())
        assert "must be from 0 to 1" in caplog.text


@pytest.mark.usefixtures("trained")
class TestPlacement:
    def test_rules_move_products_and_remove_none(self, products):
        listing = Placement.objects.get(slug="listing")
        before = skus(rank(BY_SKU, customer="c0"))
        boosted = next(sku for sku in reversed(before) if sku.startswith("garden"))
        Rule.objects.create(action="pin", placement=listing, product=products["bike-9"].pk)
        Rule.objects.create(action="boost", placement=listing, product=products[boosted].pk)
        Rule.objects.create(action="bury", category="Paint")
        Rule.objects.create(action="block", product=products[before[0]].pk)
        Rule.objects.create(action="price", max_price=10)

        ranked = skus(rank(BY_SKU, customer="c0"))

        assert sorted(ranked) == sorted(before)
        assert (ranked[0], ranked[-1]) == ("bike-9", before[0])
        assert ranked.index(boosted) <= 8 < before.index(boosted)
        assert ranges(ranked[-11:-1]) == {"paint"}
        assert "bike-9" not in skus(rank(BY_SKU.filter(brand="Tea & Co"), customer="c0"))

    def test_a_page_is_one_impression_and_its_links_count_clicks(self, client, products):
        html = client.get("/department/", {"page": 2}).text
        client.get(links(html)[2], headers={"Referer": "http://testserver/department/"})

        impression = the_impression()
        assert (impression.placement, impression.algorithm, impression.seen) == ("listing", "auto", True)
        assert impression.products == [str(products[sku].pk) for sku in shown(html)]
        click = Click.objects.get()
        assert (click.placement, click.product) == ("listing", impression.products[2])
        assert Event.objects.get(person=click.person).route == Route.BROWSING

    def test_paging_does_not_tire_the_widgets_of_a_product(self, client):
        widget = {"page": '{% recommendations "for-you" count=4 inline=True %}'}
        page_of(client)
        before = shown(client.get("/", widget).text)
        for _ in range(11):
            page_of(client)

        assert shown(client.get("/", widget).text) == before != []

    def test_jinja2_has_the_links_too(self, rf):
        jinja2 = pytest.importorskip("jinja2")
        request = rf.get("/", headers={"User-Agent": "Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0"})
        ranked = rank(BY_SKU, request=request, customer="c0")
        product = ranked[:5][0]
        environment = jinja2.Environment(extensions=["recommender.jinja2.RecommenderExtension"])

        url = environment.from_string("{{ ranked_url(product) }}").render(request=request, product=product)

        assert url == f"/products/{product.slug}/?rec={ranked.token(product)}"
        assert re.fullmatch(r"\w{32}-0-\w+", ranked.token(product))

    def test_a_link_to_any_other_product_is_plain(self, products):
        template = engines["django"].from_string("{% load recommender %}{% ranked_url product url %}")

        assert template.render({"product": products["tea-0"], "url": "/?a=1&b=2"}) == "/?a=1&amp;b=2"

    def test_a_test_against_the_shops_own_order(self, client):
        experiment = lifecycle.create("Ranking", ["listing"])
        lifecycle.start(experiment)
        arms = list(experiment.arms.all())

        met = set()
        while len(met) < 2:
            browser = type(client)()
            first = page_of(browser)
            enrolment = Enrolment.objects.latest("pk")
            is_ranked = arms[enrolment.arm].has_widget
            met.add(is_ranked)

            assert (first != skus(BY_SKU[:8])) == is_ranked
            assert (page_of(browser, 2) != skus(BY_SKU[8:16])) == is_ranked
            assert bool(impressions(person=enrolment.person)) == is_ranked

    def test_it_cannot_be_interleaved(self):
        experiment = lifecycle.create("Ranking", ["listing"])
        experiment.method = experiment.Method.INTERLEAVED

        assert any("cannot be interleaved" in problem for problem in lifecycle.problems(experiment))


@pytest.mark.usefixtures("trained")
class TestCachedFragments:
    LINKS = "{{% for p in {} %}}{{% ranked_url p %}} {{% endfor %}}"

    def render(self, rf, user, loop, vary=""):
        """Renders a loop over a listing that the view has ranked and paged."""
        request = rf.get("/", HTTP_USER_AGENT="Mozilla/5.0 (X11; Linux x86_64) Firefox/130.0")
        request.user = user
        ranked = rank(BY_SKU, request=request)
        context = {"ranked": ranked, "page": Paginator(ranked, 6).page(1), "user": user}
        source = f"{{% load cache recommender %}}{{% cache 60 grid {vary} %}}{loop}{{% endcache %}}"
        return engines["django"].from_string(source).render(context, request).split()

    @pytest.fixture
    def cyclist(self, django_user_model):
        user = django_user_model.objects.create(username="cyclist")
        for product in Product.objects.filter(sku__in=["bike-0", "bike-1"]):
            view(f"user:{user.pk}", product)
        return user

    @pytest.mark.parametrize("looped", ["page", "page.object_list", "ranked|slice:':6'"])
    def test_a_shared_fragment_gets_nobodys_order_and_no_tokens(self, rf, cyclist, looped):
        for_anyone = [product.get_absolute_url() for product in rank(BY_SKU)[:6]]
        assert for_anyone != [product.get_absolute_url() for product in rank(BY_SKU, customer=cyclist)[:6]]

        assert self.render(rf, cyclist, self.LINKS.format(looped)) == for_anyone

    def test_a_fragment_that_varies_on_the_customer_gets_theirs(self, rf, cyclist):
        urls = self.render(rf, cyclist, self.LINKS.format("page"), vary="user.pk")

        own = [product.get_absolute_url() for product in rank(BY_SKU, customer=cyclist)[:6]]
        assert [url.partition("?rec=")[:2] for url in urls] == [(url, "?rec=") for url in own]


def test_it_counts_as_a_queryset_does(products):
    assert rank(BY_SKU).count() == len(products)
    assert rank(BY_SKU).exists()
    assert not rank(BY_SKU.none()).exists()


def test_a_shop_with_no_events_keeps_its_own_order(products, train):
    train()

    assert skus(rank(BY_SKU)) == skus(BY_SKU.all())


def test_a_rule_reads_only_the_listings_own_products(trained):
    Rule.objects.create(action="favour", attribute="price", strength=50)
    Rule.objects.create(action="boost", category="Shop")
    read = set()

    def note(instance, **signal):
        read.add(instance.key)

    post_init.connect(note, sender=StoredProduct)
    teas = list(rank(BY_SKU.filter(sku__startswith="tea")))
    post_init.disconnect(note, sender=StoredProduct)

    assert read == {str(tea.pk) for tea in teas}


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL has DISTINCT ON.")
def test_a_queryset_that_is_distinct_on_a_field_keeps_its_rows(products):
    one_of_each_brand = Product.objects.distinct("brand")

    assert sorted(skus(rank(one_of_each_brand))) == sorted(skus(one_of_each_brand))
