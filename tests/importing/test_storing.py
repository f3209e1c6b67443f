"""What is stored, what is not stored twice, and what can be taken back."""

import csv
import random
from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from recommender import privacy
from recommender.engine.terms import Kind
from recommender.importing import import_file, storing
from recommender.models import Event, Import, Rating, Refund, ReplacedRating
from tests.importing.stored import HEADER, lines, ratings
from tests.shop.models import Product

RATINGS = "customer_id,product_id,timestamp,rating\n"
NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)


def test_equal_times_keep_the_order_of_the_file(load):
    load(HEADER + "a,tea-5,view,2024-01-02\n" + "".join(f"a,tea-{n},cart,2024-01-01\n" for n in (3, 1, 2)))
    assert lines("product") == ["tea-3", "tea-1", "tea-2", "tea-5"]


def test_a_variant_is_stored_under_its_parent(load, products):
    Product.objects.create(sku="tea-1-large", slug="large", parent=products["tea-1"])
    load(HEADER + "a,tea-1-large,purchase,2024-01-01\n")
    assert lines("product", "variant") == ["tea-1 tea-1-large"]


@pytest.mark.parametrize("seed", range(4))
def test_overlapping_files_add_up_to_the_whole(load, monkeypatch, seed):
    monkeypatch.setattr(storing, "LINES_PER_STEP", 7)
    chance = random.Random(seed)
    rows = [
        f"c{who},tea-{chance.randrange(2)},{kind},2024-01-0{day},{who}-{day},1,2\n"
        for day in range(1, 6)
        for who, kind in [(chance.randrange(2), chance.choice(["view", "purchase"])) for _ in range(12)]
    ]
    for part in (rows[:40], rows[24:], rows):
        load(HEADER + "".join(chance.sample(part, len(part))))
    assert len(set(rows)) < len(rows) == len(lines())
    assert sorted(lines("person", "product")) == sorted(" ".join(row.split(",")[:2]) for row in rows)


def test_an_order_is_known_again_under_another_name_for_its_customer(load):
    load(HEADER + "17,tea-1,purchase,2024-01-01T10:00Z,5,2,3\n")
    load(HEADER + "ann@example.com,tea-1,purchase,2024-01-01T10:00Z,5,2,3\n")
    load(HEADER + "17,tea-1,purchase,2024-01-01,5,2,\n")
    assert len(lines()) == 1


def test_a_line_that_the_shop_recorded_is_not_imported(load, products):
    Event.objects.create(
        person="user:1", product=products["tea-1"].pk, kind=Kind.PURCHASE, order="5", time=NOON
    )
    rows = ["a,tea-1,purchase,2024-01-02,5", "a,tea-2,purchase,2024-01-02,5", "b,tea-1,purchase,2021-01-01,5"]
    assert "Already there: 1." in load(HEADER + "\n".join(rows))
    assert lines("person", "product") == ["user:1 tea-1", "b tea-1", "a tea-2"]


def test_bad_rows_are_reported_and_can_be_mended(load, command, tmp_path):
    rows = {
        "unknown product": "a,=cmd,view,2024-01-01",
        "no product": "a,,view,2024-01-01",
        "no customer": ",tea-1,view,2024-01-01",
        "damaged or overlong id": "1.23457E+12,tea-1,view,2024-01-01",
        "unknown kind of event": "a,tea-1,glance,2024-01-01",
        "bad date": "a,tea-1,view,2024-02-30",
        "date in the future": "a,tea-1,view,2999-01-01",
        "bad quantity": "a,tea-1,purchase,2024-01-01,1,NaN1",
        "bad price": "a,tea-1,purchase,2024-01-01,1,1,about 3",
        "malformed row": "a,tea-1,purchase,2024-01-01,1,1,2,50",
        "bad rating": "a,tea-1,rating,2024-01-01",
    }
    skipped = tmp_path / "skipped.csv"
    output = load(HEADER + "\n".join([*rows.values(), '"b\nc",tea-1,view,2024-01-01']), "--skipped", skipped)
    for line, cause in enumerate(rows, 2):
        assert f"1 {cause}: line {line}" in output
    saved = list(csv.reader(skipped.read_text("utf-8-sig").splitlines()))
    assert [row[1] for row in saved[1:]] == list(rows)
    assert saved[1][3] == "'=cmd"
    skipped.write_text(skipped.read_text("utf-8-sig").replace("02-30", "02-28"))
    assert "Added 1 views" in command(skipped)


def test_free_lines_are_purchases_only_if_they_are_said_to_be(load):
    content = "customer,sku,date,price\na,tea-1,2024-01-01,0.00\n"
    assert "1 free of charge" in load(content)
    assert "Added 1 order lines" in load(content, "--event", "purchase")


def test_a_dry_run_stores_nothing(load):
    load(HEADER + "a,tea-1,purchase,2024-01-01,1,2\n")
    rows = "a,tea-1,purchase,2024-01-01,1,2\na,tea-2,view,2024-01-01\na,tea-1,return,2024-01-02,1,1\n"
    output = load(HEADER + rows, "--dry-run")
    assert "Would add 1 views.\nAlready there: 1.\nReturns and refunds to take off purchases: 1." in output
    assert (lines("refunded"), Import.objects.count()) == (["0"], 1)


SALES = HEADER + "a,tea-1,,2024-01-01,1,6,2\na,tea-1,,2024-01-05,2,4,3\na,tea-1,,2024-03-01,3,5,3\n"


@pytest.mark.parametrize(
    ("rows", "refunded"),
    [
        ("a,tea-1,,2024-02-01,C9,-1,3", "0 1 0"),
        ("a,tea-1,,2024-02-01,C9,(1),2", "1 0 0"),
        ("a,tea-1,,2024-02-01,C9,-7,3", "3 4 0"),
        ("a,tea-1,,2024-02-01,C9,-1,3\n" * 2, "0 2 0"),
        (",tea-1,return,2024-02-01,1,99,", "6 0 0"),
        ("a,tea-1,,2024-02-01,1,1,-2", "1 0 0"),
        ("b,tea-1,,2024-02-01,C9,-1,3", "0 0 0"),
    ],
)
def test_a_return_comes_off_its_purchase_once(load, command, rows, refunded):
    load(SALES)
    for content in (HEADER + rows, SALES + rows):
        load(content)
        assert lines("refunded") == refunded.split()
    command("--undo")
    command("--undo")
    assert lines("refunded") == ["0"] * 3
    assert not Refund.objects.exists()


def test_a_refund_that_the_shop_knows_of_is_not_taken_twice(load, command, products):
    product = products["tea-1"].pk
    Event.objects.create(product=product, kind=Kind.PURCHASE, order="5", time=NOON, quantity=4, refunded=1)
    load(HEADER + "a,tea-1,refund,2024-02-01,5,1\n")
    assert lines("refunded") == ["1"]
    load(HEADER + "a,tea-1,refund,2024-02-02,5,2\n")
    assert lines("refunded") == ["3"]
    command("--undo")
    command("--undo")
    assert lines("refunded") == ["1"]


def test_a_status_cancels_an_earlier_row_but_not_its_neighbour(load):
    rows = "1,tea-1,2024-01-01,Paid\n1,tea-1,2024-01-09,Refunded\n"
    rows += "2,tea-1,2024-01-02,\n2,tea-1,2024-01-02,Returned\n"
    for _ in range(2):
        load("order,sku,date,status\n" + rows)
        assert lines("order", "refunded") == ["1 1", "2 0"]


def test_returns_count_again_when_their_purchases_come_back(load, command):
    load(SALES)
    first = Import.objects.get().pk
    load(HEADER + "a,tea-1,,2024-02-01,C9,-1,3")
    command("--undo", first)
    load(SALES + "a,tea-1,,2024-02-01,C9,-1,3")
    assert lines("refunded") == ["0", "1", "0"]


def test_the_newest_rating_wins(load):
    load(RATINGS + "a,tea-1,2024-01-03,2\na,tea-1,2024-01-01,5\nb,tea-1,2024-01-01,1\nb,tea-1,2024-01-01,3\n")
    load(RATINGS + "a,tea-1,2024-01-02,4\n")
    assert ratings() == ["b tea-1 3", "a tea-1 2"]


def test_progress_reaches_its_end_though_ratings_are_superseded(products, tmp_path):
    (path := tmp_path / "ratings.csv").write_text(RATINGS + "a,tea-1,2024-01-01,3\n" * 4)
    shares = []
    import_file(path, progress=lambda share, step: shares.append(share))
    assert shares[-1] == 1


def test_a_persons_ratings_of_one_day_keep_the_files_order(load):
    load(
        RATINGS
        + "".join(f"a,tea-{number},2024-01-01,{value}\n" for number, value in ("31", "12", "23", "14"))
    )
    assert ratings() == ["a tea-3 1", "a tea-2 3", "a tea-1 4"]


@pytest.mark.parametrize(("undone", "values"), [((1, 0), ["2", "1"]), ((0, 1), ["3", "1"])])
def test_undoing_restores_ratings_in_any_order(load, command, products, undone, values):
    Rating.objects.create(person="a", product=products["tea-1"].pk, value=1, review="Mine", time=NOON)
    load(RATINGS + "a,tea-1,2024-02-01,2\nb,tea-1,2024-02-01,5\n")
    load(RATINGS + "a,tea-1,2024-03-01,3\n")
    batches = list(Import.objects.reverse())
    seen = []
    for position in undone:
        command("--undo", batches[position].pk)
        seen.append(ratings("value")[0])
    assert seen == values
    assert ratings("person", "review", "batch") == ["a Mine -"]
    assert not ReplacedRating.objects.exists()


def test_ratings_on_another_scale_are_refused_until_it_is_named(load):
    content = RATINGS + "".join(f"a,tea-{n},2024-01-01,{n + 1}\n" for n in range(10))
    with pytest.raises(CommandError, match=r"6 on line 7.*--scale"):
        load(content)
    load(content, "--scale", "1-10")
    assert ratings("value")[::9] == ["1", "5"]


def test_ids_stay_as_they_are_unless_they_are_matched(load):
    ann = User.objects.create(username="ann", email="Ann@example.com")
    User.objects.bulk_create(User(username=name, email="twins@example.com") for name in "bc")
    view = "customer_id,email,product_id,event,timestamp\n{},{},tea-1,view,2024-01-0{}\n".format
    load(view(ann.pk, "", 1))
    load(view(ann.pk, "", 2), "--users", "pk")
    load(view("x", "ANN@example.com", 3), "--users", "email")
    load(view("y", "twins@example.com", 4), "--users", "email")
    load(view("9" * 30, "", 5), "--users", "id")
    assert lines("person")[0] == str(ann.pk)
    load(view(ann.pk, "", 1), "--users", "pk")
    assert lines("person") == [f"user:{ann.pk}"] * 3 + ["y", "9" * 30]
    with pytest.raises(CommandError, match="no field"):
        load(view(1, "", 1), "--users", "groups")


def test_the_erased_and_objectors_stay_out(load, tmp_path):
    ann = User.objects.create(username="ann")
    content = HEADER + "".join(
        f"{who},tea-1,view,2024-01-01\n{who},gone,view,2024-01-01\n" for who in ("ann", "b")
    )
    load(content, "--users", "username")
    ann.delete()
    privacy.forget("b")
    privacy.set_objection("c", True)
    output = load(content + "c,tea-1,view,2024-01-01\n", "--users", "username", "--skipped", tmp_path / "out")
    assert "5 customer was erased or objects" in output
    assert not lines()
    assert len((tmp_path / "out").read_text().splitlines()) == 1


def test_a_shop_without_time_zones(load, settings):
    settings.USE_TZ = False
    privacy.forget("z")
    for _ in range(2):
        load(
            HEADER
            + "a,tea-1,purchase,2024-01-01T10:00+01:00,1\nz,tea-1,view,2024-01-01\na,tea-1,return,2024-01-02"
        )
    assert list(Event.objects.values_list("time__hour", "refunded")) == [(9, 1)]


def test_an_error_while_storing_leaves_nothing(products, save):
    def fail(report, skips):
        raise OSError("The disk is full.")

    with pytest.raises(OSError, match="disk"):
        import_file(save(SALES), keep_skips=fail)
    assert not lines()
    assert Import.objects.get().status == Import.Status.FAILED


def test_purchases_and_ratings_that_would_be_pruned_are_skipped(load, settings):
    settings.RECOMMENDER_PURCHASE_RETENTION_DAYS = 30
    rows = "a,tea-1,purchase,2024-01-01,\na,tea-1,rating,2024-01-01,4\na,tea-1,view,2024-01-01,\n"
    assert "2 older than purchases" in load("customer,sku,event,date,rating\n" + rows)
    assert (lines("kind"), ratings()) == (["0"], [])
