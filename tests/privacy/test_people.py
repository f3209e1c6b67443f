"""A person is all their keys, and none of anyone else's."""

import random
from datetime import timedelta
from itertools import permutations

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.utils import timezone

from recommender.identity.opt_outs import objects_to_profiling
from recommender.importing import import_file
from recommender.models import Event, Import, Rating, SkippedRow, UploadPiece
from recommender.privacy import export_person, forget, prune, set_objection
from recommender.tracking import track

pytestmark = pytest.mark.usefixtures("products")

IMPORTS = "/admin/recommender/import/"


def orders(*rows, day="2024-03-01"):
    """A file's text. Each row is "order,customer id,address"."""
    lines = [f"{row},tea-1,1,{day}" for row in rows]
    return "\n".join(["Order ID,Customer ID,Email,SKU,Quantity,Order Date", *lines])


def review(customer):
    return f"customer_id,product_id,rating,timestamp\n{customer},tea-2,5,2024-02-01"


def stored():
    return sorted(Event.objects.values_list("order", flat=True))


def exported(person):
    return sorted(event["order"] for event in export_person(person)["events"])


def all_stored_text():
    tables = apps.get_app_config("recommender").get_models()
    return str([list(model._base_manager.values_list()) for model in tables]).lower()


@pytest.fixture
def buy(products):
    return lambda order, customer: track(None, "purchase", products["tea-3"], customer=customer, order=order)


@pytest.fixture
def erin(load, buy):
    """She has an account, an old shop's id, and orders under her address in three spellings."""
    user = User.objects.create_user("erin", "Erin@Example.com")
    buy("account", user)
    load(orders("id,41,ERIN@example.com", "guest-1,,erin@example.com", "spelled,Erin@EXAMPLE.com,"))
    load(orders("other,42,finn@example.com"))
    return user


@pytest.mark.parametrize("name", ["erin@example.com", "ERIN@EXAMPLE.COM", "41", "the user", "deletion"])
def test_erasing_by_any_key_covers_all_of_them(erin, load, name):
    if name == "deletion":
        erin.delete()
    else:
        forget(erin if name == "the user" else name)

    assert stored() == ["other"]
    load(orders("new-1,41,", "new-2,,Erin@example.com", "new-3,r9,erin@example.com"))
    for key in ("41", "r9", "eRin@example.com"):
        load(review(key))
    assert stored() == ["other"]
    assert not Rating.objects.exists()
    assert "erin@" not in all_stored_text()


@pytest.mark.parametrize("name", ["erin@example.com", "41", "the user", "deletion"])
def test_erasing_by_any_key_covers_each_spelling_that_the_shop_tracked(erin, buy, products, name):
    buy("tracked", "eRIN@example.COM")
    track(None, "view", products["tea-1"], customer=" erin@Example.com ")
    track(None, "rating", products["tea-1"], customer="ERIN@EXAMPLE.COM", rating=5)

    if name == "deletion":
        erin.delete()
    else:
        forget(erin if name == "the user" else name)

    assert stored() == ["other"]
    assert "erin@" not in all_stored_text()


def test_erasing_a_files_id_covers_a_guest_order_under_its_address(load, buy):
    load(orders("old,42,finn@example.com"))
    buy("new", "finn@example.com")
    forget("42")
    assert stored() == []


def test_an_id_that_is_itself_another_address_is_found_by_both(load):
    load(orders("1,Finn@Work.example,finn@example.com"))
    assert exported("finn@work.example") == exported("finn@example.com") == ["1"]


def test_a_tracked_address_is_still_found_after_undoing_an_import_that_had_it(load, buy):
    load(orders("old,Finn@Example.com,"))
    buy("new", "Finn@Example.com")
    call_command("recommender_import", undo=Import.objects.get().pk)
    assert exported("finn@example.com") == ["new"]


def test_a_tracked_address_is_pruned_with_its_last_row(buy, products):
    for address in ("Finn@example.com", "Gus@example.com"):
        track(None, "view", products["tea-1"], customer=address)
    Event.objects.update(time=timezone.now() - timedelta(days=500))
    buy("kept", "Gus@example.com")

    prune()

    assert "finn@" not in all_stored_text()
    assert exported("gus@example.com") == ["kept"]


def test_the_owner_of_an_address_gets_all_that_goes_with_it(erin, buy):
    buy("tracked", "eRiN@example.com")

    assert exported("erin@Example.com") == ["account", "guest-1", "id", "spelled", "tracked"]


def test_an_account_does_not_read_what_is_stored_under_its_unverified_address(erin, capsys):
    assert exported(erin) == ["account"]

    call_command("recommender_customer", f"user:{erin.pk}")
    assert "'41', 'Erin@EXAMPLE.com', 'erin@example.com'" in capsys.readouterr().err


def test_a_files_address_is_not_stored_beside_its_id(load):
    load(orders("1,41,erin@example.com"))

    assert exported("erin@example.com") == ["1"]
    assert "erin@" not in all_stored_text()


def test_an_objection_covers_all_keys_and_can_be_withdrawn(erin, load):
    set_objection(erin, True)
    load(orders("new,r9,erin@example.com"))
    assert "new" not in stored()
    assert [objects_to_profiling(key) for key in ("41", "r9", "42")] == [True, True, False]

    set_objection(erin, False)
    load(orders("new,r9,erin@example.com"))
    assert "new" in stored()
    assert not objects_to_profiling("41")


def test_an_objection_by_address_holds_in_a_spelling_that_we_have_not_met(buy):
    set_objection("Erin@example.com", True)

    buy("1", "ERIN@EXAMPLE.com")

    assert stored() == []


def test_accounts_that_share_an_address_keep_their_own(erin, buy, load, capsys):
    bob = User.objects.create_user("bob", "erin@example.com")
    buy("bob", bob)
    assert exported("erin@example.com") == ["guest-1", "id", "spelled"]

    call_command("recommender_forget", f"user:{erin.pk}", verbosity=0)
    load(orders("new,41,erin@example.com"))

    assert stored() == ["bob", "guest-1", "id", "new", "other", "spelled"]
    assert f"'user:{bob.pk}'" in capsys.readouterr().err


def test_accounts_that_are_deleted_together_take_their_shared_address_along(erin):
    User.objects.create_user("bob", "erin@example.com")

    User.objects.all().delete()

    assert stored() == ["other"]


def test_ids_that_share_an_address_keep_their_own(load):
    family = orders("1,41,family@example.com", "2,42,family@example.com", "3,,family@example.com")
    load(family)
    assert exported("41") == ["1"]

    forget("41")
    load(family)

    assert stored() == ["2", "3"]


def test_a_placeholder_address_joins_nobody(load):
    load(orders(*(f"{number},{number},none@example.com" for number in range(1, 9))))

    assert exported("none@example.com") == []
    User.objects.create_user("mallory", "none@example.com").delete()
    assert len(stored()) == 8


def test_an_id_that_two_systems_both_use_is_given_to_neither(load):
    load(orders("1,7,ann@example.com"))
    load(orders("2,7,bob@example.com", "3,,bob@example.com"))
    assert exported("ann@example.com") == []

    forget("ann@example.com")

    assert stored() == ["3"]


def test_an_old_shops_customer_is_not_the_user_with_the_same_number(load):
    user = User.objects.create_user("ann")
    load(orders(f"old,{user.pk},"))
    load(orders(f"own,{user.pk},"), "--users", "pk")
    assert exported(user) == ["own"]

    user.delete()

    assert stored() == ["old"]


def test_rows_stored_before_the_file_was_matched_to_accounts_are_the_accounts(load):
    user = User.objects.create_user("ann", "ann@example.com")
    load(orders("1,77,ann@example.com"))
    load(orders("1,77,ann@example.com"), "--users", "email")

    assert exported(user) == ["1"]


@pytest.mark.parametrize("field", ["email", "username", "pk"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_importing_an_erased_user_stores_nothing_of_them(load, field, is_deleted):
    user = User.objects.create_user("annabel", "annabel@example.com")
    row = f"1,,{user.email}" if field == "email" else f"1,{getattr(user, field)},"
    user.delete() if is_deleted else forget(user)

    load(orders(row), "--users", field)

    assert stored() == []
    assert "annabel" not in all_stored_text()


@pytest.mark.parametrize("erased", ["41", "erin@example.com"])
def test_nothing_is_left_in_whatever_order_files_and_the_erasure_come(load, erased):
    steps = [orders("1,41,erin@example.com"), orders("2,41,"), orders("3,,Erin@example.com"), "erase"]
    for number, sequence in enumerate(random.Random(0).sample(list(permutations(steps)), 10)):
        for step in sequence:
            text = erased if step == "erase" else step
            text = text.replace("41", f"41-{number}").replace("rin@", f"rin{number}@")
            forget(text) if step == "erase" else load(text.replace("\n", f"\n{number}-"))

        assert stored() == [], sequence


def test_an_import_says_that_it_tied_addresses_and_erased_rows(load):
    load(orders("1,41,", "2,42,"))
    forget("erin@example.com")
    with_addresses = orders("1,41,erin@example.com", "2,42,finn@example.com")

    output = load(with_addresses)

    assert "Addresses tied to their customers: 1." in output
    assert "erased under another key: 1." in output
    assert "Nothing has changed" not in output
    assert "Nothing has changed" in load(with_addresses)


def test_what_they_buy_after_an_erasure_is_kept_and_found(load):
    forget("erin@example.com")

    load(orders("1,41,erin@example.com", day=timezone.now().isoformat()))

    assert exported("erin@example.com") == ["1"]


def test_undoing_an_import_takes_back_its_addresses(load):
    load(orders("1,41,"))
    load(orders("2,41,wrong@example.com"))

    call_command("recommender_import", "--undo", verbosity=0)

    assert exported("wrong@example.com") == []


def test_an_erasure_during_an_import_holds(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(orders("1,41,", "2,42,"))

    import_file(path, progress=lambda share, step: step == "Storing" and not stored() and forget("41"))

    assert stored() == ["2"]


def upload(client, text):
    client.post(f"{IMPORTS}add/", {"file": SimpleUploadedFile("orders.csv", text.encode())})
    return Import.objects.first()


@pytest.mark.parametrize("erased", ["41", "Erin@example.com"])
def test_a_waiting_upload_that_names_an_erased_person_is_deleted(admin_client, erased):
    theirs = upload(admin_client, orders("1,41,ERIN@example.com"))
    others = upload(admin_client, orders("41,42,finn@example.com"))

    forget(erased)

    assert [piece.batch for piece in UploadPiece.objects.all()] == [others]
    assert "Upload it again" in admin_client.get(f"{IMPORTS}{theirs.pk}/").text


def test_a_large_upload_is_left_to_the_schedule(admin_client):
    upload(admin_client, orders(*["1,42,finn@example.com"] * 6000, "2,41,erin@example.com"))
    User.objects.create_user("erin", "erin@example.com").delete()
    assert UploadPiece.objects.exists()

    assert prune()["uploads"] == 1
    assert not UploadPiece.objects.exists()


def test_skipped_rows_go_too_and_do_not_come_back(admin_client):
    text = orders("1,42,finn@example.com", "2,4.1E+17,erin@example.com", "3,x,y,Erin@example.com")
    admin_client.post(f"{IMPORTS}{upload(admin_client, text).pk}/check/", {"import": ""})
    assert SkippedRow.objects.count() == 2

    forget("erin@example.com")
    assert not SkippedRow.objects.exists()

    text = orders("2,4.1E+17,erin@example.com")
    admin_client.post(f"{IMPORTS}{upload(admin_client, text).pk}/check/", {"import": ""})
    assert "erin@" not in all_stored_text()
