import pytest
from django.core.management import call_command
from django.utils import timezone

from recommender.models import ModelVersion, Placement, Run, Segment
from recommender.models.training import MODEL_FORMAT
from recommender.training.runs import execute
from tests.admin.pages import logged, placement_url, url, words
from tests.shop.models import Product


def test_train_now_returns_before_the_work(admin_client, history):
    page = words(admin_client.post(url("train"), follow=True))

    assert "Waiting for its turn" in page
    assert Run.objects.get().status == "waiting"
    assert logged() == ["Started training."]


@pytest.mark.parametrize(("back", "stays"), [("/admin/?x=1", True), ("//example.com/", False)])
def test_training_one_algorithm_leads_back_only_within_the_site(admin_client, back, stays):
    response = admin_client.post(url("train"), {"algorithm": "content", "next": back})

    assert response.url == (back if stays else url("run_changelist"))
    assert ModelVersion.objects.filter(algorithm="content").exists()
    assert admin_client.post(url("train"), {"algorithm": "luck"}).status_code == 400


def test_a_failure_is_readable(admin_client):
    run = Run.objects.create(status="failed", error="The disk is full.", finished=timezone.now())
    for page in (url("run_changelist"), url("run_change", run.pk)):
        assert "The disk is full." in words(admin_client.get(page))


def test_rolling_back_and_forward(admin_client, trained, train):
    train("--algorithm", "trending")
    versions = ModelVersion.objects.published().filter(config_key="trending")
    new, old = versions
    assert f"Roll back to run {old.run_id}" in words(admin_client.get(url("run_changelist")))

    page = words(admin_client.post(url("make_live", old.pk), follow=True))
    assert versions.all().first() == old
    assert f"Use run {new.run_id}" in page
    assert logged() == [f"“Trending” from run {old.run_id} is live."]

    ModelVersion.objects.filter(pk=new.pk).update(manifest="")
    assert "no longer kept" in words(admin_client.post(url("make_live", new.pk), follow=True))


def test_the_comparison_leads_to_a_choice(admin_client, trained):
    call_command("recommender_evaluate", "--algorithm", "trending", "item-cf", verbosity=0)

    page = words(admin_client.get(url("comparison_changelist"), {"purpose": "complements"}))
    assert "Item-based collaborative filtering Best" in page
    assert "changes these placements: Goes well with this, Goes well with your cart." in page
    assert "What “Automatic” relies on" in page
    assert "Algorithm A score" in (cards := words(admin_client.get(placement_url("cart"))))
    assert cards.index("Item-based") < cards.index("Trending What sells")

    admin_client.post(url("use_algorithm"), {"purpose": "complements", "algorithm": "item-cf"})
    assert [one.slug for one in Placement.objects.filter(algorithm="item-cf")] == ["bought-together", "cart"]
    assert Run.objects.get(status="waiting").versions.get().algorithm == "item-cf"
    refused = admin_client.post(url("use_algorithm"), {"purpose": "similar", "algorithm": "buy-again"})
    assert refused.status_code == 400


def test_comparing_a_shop_with_no_history(admin_client, products):
    assert "Waiting for its turn" in words(admin_client.post(url("compare"), follow=True))
    execute(Run.objects.get())
    assert "Too little history" in words(admin_client.get(url("comparison_changelist")))


def test_the_classifiers_folds(admin_client):
    result = {"folds": [0.91, 0.925], "accuracy": 0.92, "average_precision": 0.4}
    notes = {"classifiers": {"random forest": result}, "winner": "random forest"}
    clickstream = {"config_key": "clickstream", "algorithm": "clickstream", "status": "published"}
    ModelVersion.objects.create(
        run=Run.objects.create(), notes=notes, manifest="kept", format=MODEL_FORMAT, **clickstream
    )

    page = words(admin_client.get(url("comparison_changelist")))
    assert "Method Trial 1 Trial 2 Picks out buyers Random forest Used 91.0% 92.5% 40.0%" in page


def test_segments_and_their_members(admin_client, staff, history, train):
    train()
    Product.objects.update(title="=cmd()")
    people, things = (Segment.objects.filter(current=True, of=of).first() for of in Segment.Of)

    page = words(admin_client.get(url("segment_changelist")))
    assert f"Customer segment 1 {people.size} people" in page
    assert people.products[0]["title"] in page
    lines = admin_client.get(url("segment_members", people.pk)).text.split()
    assert lines[1:] == [f"{key}," for key in people.member_keys()]
    viewer = staff("view_segment")
    assert viewer.get(url("segment_members", people.pk)).status_code == 403
    assert viewer.post(url("segment_members", things.pk)).text.count(",'=cmd(),") == things.size
