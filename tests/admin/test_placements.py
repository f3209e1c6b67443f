import pytest

from recommender.engine.terms import Kind
from recommender.experiments import lifecycle
from recommender.models import Event, Placement, Preferences, Run
from recommender.training.runs import execute
from tests.admin.pages import logged, placement_url, url, words
from tests.helpers import load_widgets


@pytest.fixture
def save(admin_client):
    def save(slug, algorithm, **settings):
        form = {"title": "Hello", "count": 4, "enabled": "on", "diversity": 0.3, "newcomer_share": 0}
        form |= {f"{algorithm}.{name}": value for name, value in settings.items()}
        return admin_client.post(placement_url(slug), form | {"algorithm": algorithm}, follow=True)

    return save


def test_the_switches(admin_client, client, products):
    admin_client.post(url("switch"), {"name": "widgets_on", "state": "off"})
    assert not any(load_widgets(client))
    assert Preferences.load().tracking_on

    admin_client.post(url("switch"), {"name": "tracking_on", "state": "off"})
    client.get("/products/tea-1/")
    assert not Event.objects.exists()
    assert logged() == ["All widgets are off.", "Tracking is off."]
    assert admin_client.post(url("switch"), {"name": "revision", "state": "on"}).status_code == 400


def test_an_untrained_algorithm_is_trained_while_the_old_one_serves(admin_client, save, trained):
    page = words(save("for-you", "item-cf", neighbours=7, weighted="on", window_days=0))

    assert "Training “Item-based collaborative filtering”. “Automatic” serves meanwhile." in page
    placement = Placement.objects.get(slug="for-you")
    assert (placement.settings, placement.serving_key()) == ({"neighbours": 7}, "auto")
    assert "Algorithm" in logged()[0]

    execute(Run.objects.first())
    assert placement.serving_key() == placement.config.key
    assert "meanwhile" not in words(admin_client.get(url("placement_changelist")))


def test_a_trained_algorithm_needs_no_run(save, trained):
    save("for-you", "trending")
    assert Placement.objects.get(slug="for-you").serving_key() == "trending"
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    ("slug", "algorithm", "settings", "message"),
    [
        ("for-you", "item-cf", {"neighbours": 0}, "greater than or equal to 1"),
        ("for-you", "item-cf", {"neighbours": "1.5"}, "Enter a whole number"),
        ("for-you", "trending", {"half_life_days": "nan"}, "Enter a number"),
        ("for-you", "clickstream", {"measure": "luck"}, "Select a valid choice"),
        ("similar", "buy-again", {}, "Select a valid choice"),
    ],
)
def test_wrong_settings_are_refused(save, slug, algorithm, settings, message):
    assert message in words(save(slug, algorithm, **settings))
    assert Placement.objects.get(slug=slug).algorithm == "auto"


def test_a_placement_that_needs_no_algorithm(admin_client):
    admin_client.post(placement_url("recently-viewed"), {"title": "Seen", "count": 3, "enabled": "on"})
    assert Placement.objects.get(slug="recently-viewed").title == "Seen"
    assert not Run.objects.exists()


def test_cards_say_what_the_shop_lacks(admin_client, products):
    def page():
        return words(admin_client.get(placement_url("for-you")))

    assert "Needs purchases" in page()
    Event.objects.create(person="ann", product="1", kind=Kind.PURCHASE)
    assert "Needs purchases" not in page()
    assert "Needs customers with an interest in two or more products" in page()
    Event.objects.create(person="ann", product="2", kind=Kind.VIEW)
    assert "Needs" not in page()


def test_adding_and_deleting(admin_client):
    form = {"title": "Hot", "slug": "hot", "purpose": "trending"}
    page = words(admin_client.post(url("placement_add"), form, follow=True))
    added = Placement.objects.get(slug="hot")

    assert '{% recommendations "hot" %}' in page
    assert added.algorithm == "trending"
    assert "already exists" in words(admin_client.post(url("placement_add"), form))
    for placement in (added, Placement.objects.get(slug="cart")):
        admin_client.post(url("placement_delete", placement.pk), {"post": "yes"})
    assert [one.slug for one in Placement.objects.filter(slug__in=["hot", "cart"])] == ["cart"]


def test_an_algorithm_that_is_gone_can_be_replaced(admin_client, save):
    Placement.objects.filter(slug="for-you").update(algorithm="home-made")

    for page in (url("placement_changelist"), placement_url("for-you"), url("preview")):
        assert admin_client.get(page).status_code == 200
    save("for-you", "auto")
    assert Placement.objects.get(slug="for-you").algorithm == "auto"


def test_a_placement_under_test_cannot_be_deleted(admin_client):
    placement = Placement.objects.create(slug="hot", title="Hot", purpose="trending", algorithm="trending")
    lifecycle.start(lifecycle.create("Spring", ["hot"]))

    response = admin_client.post(url("placement_delete", placement.pk), {"post": "yes"})

    assert response.status_code == 403
    assert Placement.objects.filter(slug="hot").exists()
