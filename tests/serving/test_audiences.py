import csv
import random
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.utils import timezone

from recommender import store
from recommender.engine.terms import Kind
from recommender.models import AudienceVersion, Chunk, Click, Event, Rating, Withdrawal
from recommender.privacy import forget, set_objection
from recommender.privacy.retention import prune
from recommender.serving import audience
from tests.helpers import impressions
from tests.shop.models import Product

TEA_BUYERS = {f"c{number}" for number in range(0, 120, 4)}


def keys(members):
    return [member.customer for member in members]


def buy(person, product, days_ago=0, **columns):
    time = timezone.now() - timedelta(days=days_ago)
    return Event.objects.create(person=person, product=product.pk, kind=Kind.PURCHASE, time=time, **columns)


@pytest.fixture
def command(tmp_path):
    def run(*options, skus=()):
        if skus:
            (tmp_path / "skus.txt").write_text("\n".join(skus))
            options = (*options, "--products", tmp_path / "skus.txt")
        call_command("recommender_audience", *options, "--output", tmp_path / "out.csv")
        with (tmp_path / "out.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return run


def test_a_product_a_category_and_new_ones_find_those_who_shop_there(history, products, train):
    train()
    new = Product.objects.create(
        sku="new", slug="new", title="Tea strainer", brand="Tea & Co", category="Shop > Tea", price=9
    )

    for members in (audience(products["tea-1"], count=10), audience(category="TEA", count=10)):
        assert set(keys(members)) <= TEA_BUYERS
        assert [member.score for member in members] == sorted((one.score for one in members), reverse=True)
    assert set(keys(audience(new, count=10))) <= TEA_BUYERS
    assert audience(new, count=1)[0].reason == "Has chosen products like it"
    assert audience(category="Shop > Tea", count=1)[0].reason == "Has bought from this category"
    assert sorted(keys(audience(new, count=1000))) == sorted(f"c{number}" for number in range(120))
    assert not impressions()


def test_what_happens_after_training_leaves_people_out_and_the_audience_stays_full(history, products, train):
    train()
    tea = products["tea-1"]
    erased, objector, critic, returner, *rest = keys(audience(tea, count=14))

    forget(erased)
    set_objection(objector, True)
    Rating.objects.create(person=critic, product=tea.pk, value=1)
    Event.objects.filter(person=returner, product=tea.pk).update(refunded=1)
    buy(returner, tea, refunded=1)

    assert keys(audience(tea, count=10)) == rest
    buy(erased, tea)
    assert erased not in keys(audience(tea, count=1000))
    set_objection(objector, False)
    assert keys(audience(tea, count=1)) == [objector]


def test_guests_and_staff_are_left_out_and_later_buyers_come_last(history, products, train):
    staff = User.objects.create(username="boss", is_staff=True)
    for person in ("visitor:abc", f"user:{staff.pk}", ""):
        buy(person, products["tea-1"], order=f"of {person}")
    train()
    for person in ("visitor:def", "newcomer", "c0"):
        buy(person, products["tea-2"])

    found = keys(audience(products["tea-1"], count=1000))

    assert (len(found), len(set(found)), found[-1]) == (121, 121, "newcomer")


def test_owners_are_left_out_only_of_what_nobody_buys_twice(history, products, train):
    kettle = Product.objects.create(sku="kettle", slug="kettle", title="Tea kettle", price=40)
    owners = [f"c{number}" for number in range(40)]
    for person in owners:
        buy(person, kettle, days_ago=95)
    train()
    buy("c44", kettle)

    assert set(keys(audience(kettle, count=1000))) == {f"c{n}" for n in range(40, 120)} - {"c44"}
    assert audience(products["tea-0"], count=1)[0].reason == "Has bought it before"


def test_a_shop_with_ratings_alone(products, train):
    draw = random.Random(0)
    for customer in range(30):
        for number in draw.sample(range(10), 3):
            product = products[f"{'tea' if customer % 2 else 'bike'}-{number}"]
            Rating.objects.create(person=f"c{customer}", product=product.pk, value=5)
    train()
    raters = set(Rating.objects.filter(product=products["tea-1"].pk).values_list("person", flat=True))

    found = keys(audience(products["tea-1"]))

    assert set(found) == {f"c{customer}" for customer in range(30)} - raters
    assert int(found[0][1:]) % 2


def test_the_stored_model_names_nobody_and_goes_when_an_erasure_is_due(history, products, train):
    buy("ann@example.com", products["tea-1"])
    train()
    train()
    stored = Chunk.objects.filter(name__startswith="audience-")
    assert {chunk.name.split("-")[1] for chunk in stored} == {str(AudienceVersion.objects.get().pk)}
    assert "ann@example.com" in keys(audience(products["tea-1"]))
    assert not any(b"ann@example.com" in bytes(chunk.data) for chunk in stored)

    forget("ann@example.com")
    prune()
    assert AudienceVersion.objects.exists()
    AudienceVersion.objects.update(trained=timezone.now() - timedelta(days=32))
    Withdrawal.objects.update(time=timezone.now() - timedelta(days=31))
    prune()
    store.sweep()

    assert not AudienceVersion.objects.exists()
    assert not stored.all().exists()


def test_before_training_an_audience_is_the_latest_buyers(products):
    for days_ago, (person, sku) in enumerate([("a", "tea-2"), ("owner", "tea-1"), ("b", "bike-1")]):
        buy(person, products[sku], days_ago)

    assert audience(products["tea-1"]) == [("a", 0, "Has bought recently"), ("b", 0, "Has bought recently")]


def test_a_damaged_model_gives_way_to_the_latest_buyers(history, train, command, settings, tmp_path, capsys):
    train()
    Chunk.objects.filter(name__startswith="audience-").update(data=b"rubbish")
    settings.RECOMMENDER_CACHE_DIR = str(tmp_path / "another machine")
    settings.RECOMMENDER_STRICT = False

    assert [row["reason"] for row in command("--category", "Tea", "--count", 1)] == ["Has bought recently"]
    assert "Run recommender_train" in capsys.readouterr().err


def test_mistakes_are_named(trained, products, command):
    tea = products["tea-1"]
    for arguments, message in [
        ({}, "either"),
        ({"product": tea, "category": "Tea"}, "either"),
        ({"product": "Tea"}, "not one product"),
        ({"category": "Coffee"}, "Coffee"),
        ({"product": tea, "count": 0}, "at least 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            audience(**arguments)
    with pytest.raises(CommandError, match="--products FILE or --category"):
        command()
    with pytest.raises(CommandError, match="whole address"):
        command("--category", "Tea", "--base-url", "shop.example")


def test_the_command_writes_what_audience_returns(history, products, train, command, capsys):
    train()

    rows = command("--count", 3, "--category", "Bike", skus=["tea-1", "ghost"])

    assert list(rows[0]) == ["for", "rank", "customer", "score", "reason"]
    expected = {"tea-1": audience(products["tea-1"], count=3), "Bike": audience(category="Bike", count=3)}
    assert [(row["for"], int(row["rank"]), row["customer"]) for row in rows] == [
        (name, rank, key) for name, members in expected.items() for rank, key in enumerate(keys(members), 1)
    ]
    assert "ghost" in capsys.readouterr().err


def test_a_file_for_a_mailing_tool(products, command, client, capsys):
    ann = User.objects.create(username="ann", email="ann@example.com")
    closed = User.objects.create(username="bob", email="bob@example.com", is_active=False)
    people = [f"user:{ann.pk}", f"user:{closed.pk}", "guest@example.com", "c7"]
    for days_ago, person in enumerate(people):
        buy(person, products["bike-1"], days_ago)

    rows = command("--base-url", "https://shop.example", "--wide", skus=["tea-1", "tea-2"])

    assert "2 of 4 customers can be reached" in capsys.readouterr().out
    assert [row["customer"] for row in rows] == people
    assert [row["email"] for row in rows] == ["ann@example.com", "", "guest@example.com", ""]
    assert (rows[0]["title_1"], float(rows[0]["price_1"]), rows[0]["for_2"]) == ("Tea box", 10, "tea-2")
    assert rows[0]["url_2"].startswith("https://shop.example/products/tea-2/?rec=")
    client.get(rows[0]["url_2"].removeprefix("https://shop.example"))
    assert list(Click.objects.values_list("placement", "product")) == [
        ("audience", str(products["tea-2"].pk))
    ]
