import os
from datetime import timedelta

import pytest
from django.utils import timezone

from recommender import store, testing
from recommender.core import config_cache
from recommender.engine.terms import Kind
from recommender.models import Chunk, Event, ModelVersion, Run
from recommender.serving import recommend
from recommender.tracking import track
from recommender.training.refresh import refresh
from recommender.training.versions import make_live
from tests.helpers import skus
from tests.shop.models import OrderLine, Product


def versions(algorithm="trending"):
    return list(ModelVersion.objects.filter(algorithm=algorithm))


def owners_of_files():
    return {int(name.split("-")[1]) for name in Chunk.objects.values_list("name", flat=True)}


def buy(product, customers=60):
    Event.objects.bulk_create(
        Event(person=f"c{one}", product=product.pk, kind=Kind.PURCHASE, order=f"new-{one}")
        for one in range(customers)
    )


def test_three_versions_are_kept(history, train):
    for _ in range(5):
        train("--algorithm", "trending")

    assert [one.status for one in versions()] == ["published"] * 3 + ["retired"] * 2
    assert owners_of_files() == {one.pk for one in versions()[:3]}
    with pytest.raises(ValueError, match="no longer kept"):
        make_live(versions()[-1])


def test_a_model_that_nothing_uses_goes_after_a_month(history, train):
    train("--algorithm", "content")
    train()
    assert versions("content")[0].status == "published"

    Run.objects.update(created=timezone.now() - timedelta(days=31))
    train("--algorithm", "trending")

    assert versions("content")[0].status == "retired"
    assert versions("item-cf")[0].status == "published"


def test_a_rollback_serves_the_earlier_model(trained, train, products):
    before = skus(recommend("trending"))
    buy(products["tea-9"])
    train("--algorithm", "trending")
    make_live(versions()[0])
    assert skus(recommend("trending"))[0] == "tea-9"

    make_live(versions()[1])

    assert skus(recommend("trending")) == before


def test_a_refresh_takes_in_new_products_and_orders(trained):
    kettle = Product.objects.create(sku="kettle", slug="kettle", title="Tea kettle", category="Shop > Tea")
    assert all(sku.startswith("tea") for sku in skus(recommend("similar", products=[kettle], count=3)))
    OrderLine.objects.bulk_create(OrderLine(order=number, product=kettle) for number in range(60))

    refresh()

    assert skus(recommend("trending"))[0] == "kettle"


def test_a_refresh_writes_only_what_changed(trained, products):
    trained_files = set(Chunk.objects.values_list("pk", flat=True))
    refresh()
    assert set(Chunk.objects.values_list("pk", flat=True)) == trained_files

    buy(products["tea-9"])
    refresh()
    refresh()

    now = set(Chunk.objects.values_list("pk", flat=True))
    assert len(now) == len(trained_files)
    assert 0 < len(now - trained_files) < len(now) / 3


def test_a_model_that_is_deleted_during_a_refresh_stays_deleted(trained, products, monkeypatch):
    def save(version, *arguments, save=store.save):
        ModelVersion.objects.filter(pk=version.pk).update(manifest="")
        save(version, *arguments)

    monkeypatch.setattr(store, "save", save)
    buy(products["tea-9"])
    refresh()

    assert not ModelVersion.objects.stored().exists()


@pytest.mark.django_db(transaction=True)
def test_models_can_live_in_the_shops_storage(history, train, settings, tmp_path, other_machine):
    shared = {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": tmp_path / "s"},
    }
    settings.STORAGES = {**settings.STORAGES, "recommender": shared}
    train()
    other_machine()

    assert all(sku.startswith("garden") for sku in skus(recommend("for-you", customer="c1", count=4)))
    assert not Chunk.objects.exists()
    assert {file.suffix for file in (tmp_path / "s").iterdir()} == {".npy", ".json"}


@pytest.mark.django_db(transaction=True)
def test_a_refresh_that_arrives_damaged_leaves_the_model_serving(trained, products, other_machine):
    before, sound = skus(recommend("trending")), list(Chunk.objects.values_list("pk", flat=True))
    buy(products["tea-9"])
    refresh()
    Chunk.objects.exclude(pk__in=sound).update(data=b"rubbish")
    other_machine()
    config_cache.touch()

    assert skus(recommend("trending")) == before
    assert "damaged" in versions()[0].fault


def test_sweeping_deletes_only_our_own_files(history, train, settings, tmp_path):
    storage = {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": tmp_path}}
    settings.STORAGES = {**settings.STORAGES, "recommender": storage}
    settings.RECOMMENDER_CACHE_DIR = str(tmp_path)
    digest = "0123456789abcdef" * 2
    names = [digest, f"{digest}.npy", f"{digest}.json", f"{digest}.djcache", "model-1-photo.jpg", "notes.txt"]
    for name in names:
        (tmp_path / name).write_text("another program's")
    train("--algorithm", "trending")
    assert len(list(tmp_path.iterdir())) > len(names)
    ModelVersion.objects.all().delete()
    testing.reset()
    for file in tmp_path.iterdir():
        os.utime(file, (0, 0))

    store.sweep()

    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(names)


def test_a_visitor_who_returns_before_every_refresh_counts_once(trained, products):
    def heat():
        track(None, "view", products["paint-9"], customer="restless")
        refresh()
        return next(one.score for one in recommend("trending", count=40) if one.product.sku == "paint-9")

    first, *later = (heat() for _ in range(4))

    assert later == pytest.approx([first] * 3)
