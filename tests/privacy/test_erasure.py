import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import Event, OptOut, Rating, VisitorLink
from recommender.privacy import export_person, forget, set_objection
from recommender.serving import recommend
from recommender.tracking.orders import pull_orders
from recommender.training.dataset import take_snapshot
from recommender.training.stored_products import copy_catalog
from tests.helpers import events, links, load_widgets, skus
from tests.shop.models import OrderLine

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products")]


@pytest.fixture
def ann(client, django_user_model):
    """Browses and buys as a guest, then signs in, follows a widget's link, rates and buys again."""
    client.get("/products/tea-1/")
    client.post("/checkout/1/", {"sku": "tea-1"})
    client.get("/login/ann/")
    client.get(links("".join(load_widgets(client)))[0])
    client.post("/act/rating/tea-1/", {"rating": 5, "review": "Très bon"})
    client.post("/checkout/2/", {"sku": "tea-2"})
    return django_user_model.objects.get()


def held(person):
    return {name: rows for name, rows in export_person(person).items() if rows and isinstance(rows, list)}


def order(number, product, days_ago=0, **fields):
    line = OrderLine.objects.create(order=number, product=product, **fields)
    OrderLine.objects.filter(pk=line.pk).update(placed_at=timezone.now() - timedelta(days=days_ago))


def test_the_export_holds_every_table_in_words(ann):
    copy_catalog()
    call_command("recommender_customer", f"user:{ann.pk}", stdout=(output := StringIO()))
    data = json.loads(output.getvalue())

    assert set(held(ann)) == {"events", "ratings", "impressions", "clicks", "visitorlinks"}
    assert [row["order"] for row in data["events"] if row["kind"] == "purchase"] == ["1", "2"]
    assert data["ratings"][0]["review"] == "Très bon"
    assert data["products"][data["ratings"][0]["product"]] == {"reference": "tea-1", "title": "Tea box"}


def test_forgetting_takes_effect_at_once_and_spares_others(ann, history):
    others = Event.objects.filter(person__startswith="c").count()
    assert skus(recommend("recently-viewed", customer=ann))

    call_command("recommender_forget", f"user:{ann.pk}", verbosity=0)

    assert not held(ann)
    assert not recommend("recently-viewed", customer=ann)
    assert Event.objects.count() == others
    assert not VisitorLink.objects.exists()


@pytest.mark.parametrize("lost", [{}, {"user": None}, {"user": None, "visitor": ""}])
def test_an_order_sync_does_not_bring_them_back(ann, lost):
    forget(ann)
    OrderLine.objects.update(**lost, refunded=0)

    assert pull_orders() == 0
    assert not events()


def test_an_order_that_we_never_saw_is_barred_by_its_visitor(ann, products):
    order(3, products["tea-3"], visitor=OrderLine.objects.get(order=1).visitor)
    forget(ann)

    assert pull_orders() == 0


def test_an_import_does_not_bring_them_back(tmp_path):
    rows = ["customer_id,product_id,event,timestamp,order_id,rating"]
    for person in ("7", "8"):
        rows += [
            f"{person},tea-1,{kind},2024-03-01T10:00:00Z,{rest}"
            for kind, rest in [("view", ","), ("purchase", f"o{person},"), ("rating", ",5")]
        ]
    (file := tmp_path / "events.csv").write_text("\n".join(rows))
    call_command("recommender_import", file, verbosity=0)
    assert len(held("7")["events"]) == 2
    forget("7")

    file.write_text("\n".join([*rows, "8,tea-2,view,2024-03-02T10:00:00Z,,"]))
    call_command("recommender_import", file, verbosity=0)

    assert not held("7")
    assert len(held("8")["events"]) == 3


def test_what_they_do_afterwards_is_recorded(ann, client):
    forget(ann)
    client.post("/checkout/3/", {"sku": "tea-3"})
    pull_orders()

    assert [line.order for line in events()] == ["3"]


@pytest.mark.parametrize(("days_ago", "admitted"), [(300, 0), (10, 1), (600, 1)])
def test_an_imported_order_bars_its_number_only_around_its_date(products, days_ago, admitted):
    then = timezone.now() - timedelta(days=300)
    Event.objects.create(person="7", product="1", kind=Kind.PURCHASE, order="55", time=then, batch=1)
    forget("7")
    order(55, products["tea-1"], days_ago)

    assert pull_orders() == admitted


def test_no_key_is_kept_in_clear(ann):
    forget(ann)

    assert "user" not in str(list(OptOut.objects.values_list()))


def test_the_empty_key_does_not_erase_nameless_orders():
    with pytest.raises(ValueError, match="Name a customer"):
        forget("")
    with pytest.raises(CommandError, match="empty"):
        call_command("recommender_forget", "")


def test_a_mistyped_key_is_pointed_out(capsys):
    call_command("recommender_forget", "42")

    assert "We hold nothing on '42'" in capsys.readouterr().err


def test_an_objection_stops_tracking_lists_and_training(ann, client):
    before = Event.objects.count()
    set_objection(ann, True)
    client.get("/products/bike-1/")
    client.post("/checkout/3/", {"sku": "bike-2"})
    load_widgets(client)
    pull_orders()
    copy_catalog()

    assert Event.objects.count() == before
    assert set(held(ann)) == {"events", "ratings", "visitorlinks"}
    assert not recommend("recently-viewed", customer=ann)
    assert not len(take_snapshot().data.events)


def test_an_objection_can_be_taken_back(ann):
    set_objection(ann, True)
    set_objection(ann, False)

    assert skus(recommend("recently-viewed", customer=ann))
    assert Rating.objects.exists()


def test_an_objection_outlasts_an_erasure(ann):
    set_objection(ann, True)
    forget(ann)

    assert export_person(ann)["objects_to_profiling"]
