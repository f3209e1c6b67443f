"""A shop's own `ModelAdmin` subclass is obeyed by each form, switch and button."""

import pytest
from django.contrib.admin import AdminSite, display
from django.urls import path

from recommender.admin import PlacementAdmin, PreferencesAdmin, RuleAdmin, register
from recommender.experiments import lifecycle
from recommender.models import Placement, Preferences, Rule
from tests.admin.pages import placement_url, url, words
from tests.shop import urls

BASES = {Placement: PlacementAdmin, Preferences: PreferencesAdmin, Rule: RuleAdmin}
PLACEMENT = {"title": "Hello", "count": 4, "enabled": "on", "diversity": 0, "newcomer_share": 0}
SETTINGS = {"attribution_days": 9, "train_every_hours": 24, "train_at_hour": 3}


def never(self, request, obj=None):
    return False


@pytest.fixture
def subclass(settings, db):
    def install(model, **members):
        site = AdminSite()
        site.register(model, type("ShopAdmin", (BASES[model],), members))
        register(site)
        assert site.check(None) == []
        patterns = [path("admin/", site.urls), *urls.urlpatterns]
        settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": patterns})

    return install


LOCKS = [{"has_change_permission": never}, {"readonly_fields": ["algorithm", "enabled"]}]


@pytest.mark.parametrize("lock", LOCKS)
def test_no_form_or_button_changes_a_locked_placement(admin_client, subclass, lock):
    test = lifecycle.create("Worth", ["similar"])
    lifecycle.start(test)
    subclass(Placement, **lock)

    admin_client.post(placement_url("for-you"), PLACEMENT | {"algorithm": "trending"})
    admin_client.post(url("use_algorithm"), {"purpose": "for-you", "algorithm": "trending"})
    rolled_out = admin_client.post(url("experiment_roll_out", test.pk, test.arms.first().pk))

    assert Placement.objects.get(slug="for-you").algorithm == "auto"
    assert rolled_out.status_code == 403
    assert "Roll out" not in words(admin_client.get(url("experiment", test.pk)))
    page = admin_client.get(placement_url("for-you"))
    assert "Algorithm Automatic" in words(page)
    assert 'name="algorithm"' not in page.text


def test_the_other_fields_stay_open(admin_client, subclass):
    Placement.objects.filter(slug="for-you").update(algorithm="item-cf", settings={"neighbours": 7})
    subclass(Placement, readonly_fields=["settings"], exclude=["count"])

    admin_client.post(placement_url("for-you"), PLACEMENT | {"algorithm": "item-cf", "item-cf.neighbours": 9})

    saved = Placement.objects.get(slug="for-you")
    assert (saved.title, saved.count, saved.settings) == ("Hello", 10, {"neighbours": 7})


@pytest.mark.parametrize(("model", "link"), [(Placement, "Add a placement"), (Rule, "Add a rule")])
def test_adding_and_deleting_can_be_forbidden(admin_client, subclass, model, link):
    own = Placement.objects.create(slug="own")
    pk = own.pk if model is Placement else Rule.objects.create(action="block", brand="x").pk
    subclass(model, has_add_permission=never, has_delete_permission=never)
    name = model._meta.model_name

    assert admin_client.post(url(f"{name}_add")).status_code == 403
    assert admin_client.post(url(f"{name}_delete", pk), {"post": "yes"}).status_code == 403
    pages = words(admin_client.get(url(f"{name}_changelist")))
    pages += words(admin_client.get(url(f"{name}_change", pk)))
    assert link not in pages
    assert "Delete" not in pages


@pytest.mark.parametrize("lock", [{"has_change_permission": never}, {"readonly_fields": ["tracking_on"]}])
def test_a_locked_switch(admin_client, subclass, lock):
    subclass(Preferences, **lock)

    assert admin_client.post(url("switch"), {"name": "tracking_on", "state": "off"}).status_code == 403
    admin_client.post(url("preferences_changelist"), SETTINGS)

    assert Preferences.load().tracking_on
    page = admin_client.get(url("placement_changelist")).text
    assert "disabled" in page.split('aria-label="All tracking"')[1].split(">")[0]
    assert 'name="tracking_on"' not in admin_client.get(url("preferences_changelist")).text


def test_a_rule_that_is_locked_by_itself(admin_client, subclass):
    rules = [Rule.objects.create(action=action, brand="x") for action in ("block", "boost")]
    subclass(Rule, has_change_permission=lambda self, request, obj=None: not obj or obj.action != "block")

    ticked = {"action": "turn_off", "index": 0, "_selected_action": [rule.pk for rule in rules]}
    page = words(admin_client.post(url("rule_changelist"), ticked, follow=True))

    assert list(Rule.objects.values_list("enabled", flat=True)) == [True, False]
    assert "You may not change this rule: Block products by x" in page
    assert "Save" not in words(admin_client.get(url("rule_change", rules[0].pk)))


@pytest.mark.parametrize("name", ["action", "product", "beside", "brand", "limit", "placement", "enabled"])
def test_any_field_of_a_rule_can_be_read_only(admin_client, subclass, products, name):
    rule = Rule.objects.create(action="pin", product=products["tea-1"].pk, brand="Tea & Co")
    rule.refresh_from_db()
    subclass(Rule, readonly_fields=[name])
    similar = Placement.objects.get(slug="similar").pk

    for form in ({"action": "cap"}, {"action": "companion"}, {"action": "bury", "category": "Tea"}):
        response = admin_client.post(url("rule_change", rule.pk), form | {"placement": similar}, follow=True)
        assert response.status_code == 200

    assert getattr(Rule.objects.get(), name) == getattr(rule, name)
    assert ("Turn off" in words(admin_client.get(url("rule_changelist")))) == (name != "enabled")


def test_a_subclass_sees_each_save_and_adds_fields(admin_client, subclass):
    def save_model(self, request, obj, form, change):
        obj.title = obj.title.upper()
        PlacementAdmin.save_model(self, request, obj, form, change)

    subclass(
        Placement,
        save_model=save_model,
        fieldsets=[("Ours", {"fields": ["title", "owner"]})],
        readonly_fields=["owner"],
        owner=display(description="Owner")(lambda self, placement: "Marketing"),
    )
    admin_client.post(placement_url("cart"), PLACEMENT)

    assert Placement.objects.values_list("title", "count").get(slug="cart") == ("HELLO", 10)
    assert "Owner Marketing" in words(admin_client.get(placement_url("cart")))
