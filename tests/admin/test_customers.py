"""Customer pages show every record that may be a person's. Imports show cells only to those who may."""

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from recommender.models import Event, Import
from recommender.tracking import track
from tests.admin.pages import url, words

ORDERS = """Order ID,Customer ID,Email,SKU,Quantity,Order Date
1,41,ERIN@example.com,tea-1,1,2024-03-01
2,,erin@example.com,tea-1,1,2024-03-01
3,42,finn@example.com,tea-1,1,2024-03-01
4,43,gus@example.com,hana@example.com,1,2024-03-01
"""


def upload(client, text=ORDERS):
    client.post(url("import_add"), {"file": SimpleUploadedFile("orders.csv", text.encode())})
    return Import.objects.first().pk


def import_file(client, text=ORDERS):
    number = upload(client, text)
    client.post(url("import_check", number), {"import": ""})
    return number


def people():
    return set(Event.objects.values_list("person", flat=True))


@pytest.fixture
def account(products):
    def create(name):
        user = User.objects.create_user(name, "Erin@Example.com")
        track(None, "view", products["tea-2"], customer=user)
        return f"user:{user.pk}"

    return create


@pytest.fixture
def erin(admin_client, account):
    import_file(admin_client)
    return account("erin-account")


def test_an_address_in_any_case_finds_every_record(admin_client, erin):
    found = admin_client.get(url("search"), {"kind": "customer", "q": "eRIN@example.COM"}).json()
    assert [match["key"] for match in found["matches"]] == [erin, "41", "erin@example.com"]

    page = words(admin_client.get(url("customer"), {"customer_search": "eRIN@example.COM"}))
    assert f"41 Theirs 1 erin-account {erin} Theirs 1" in page


@pytest.mark.parametrize("key", ["erin@example.com", "41", "account"])
def test_erasing_any_record_erases_the_person(admin_client, erin, key):
    admin_client.post(f"{url('customer_erase')}?customer={erin if key == 'account' else key}")

    assert people() == {"42"}


def test_of_accounts_that_share_an_address_only_the_ticked_are_erased(admin_client, erin, account):
    partner = account("partner")
    page = f"{url('customer_erase')}?customer=erin@example.com"
    assert admin_client.get(page).text.count('name="also"') == 2

    response = admin_client.post(page, {"also": [erin, "42"]}, follow=True)

    assert people() == {partner, "42"}
    assert "Kept 1 record" in response.text


def test_staff_who_may_not_view_users_cannot_tie_an_account_to_an_address(staff, erin):
    clerk = staff("view_event", "view_rating")
    by_address = {"customer": "erin@example.com"}

    assert "erin@" not in clerk.get(url("customer"), {"customer": erin}).text.lower()
    assert erin not in words(clerk.get(url("customer"), by_address))
    assert "1 more record is shown only" in words(clerk.get(url("customer"), by_address))
    assert clerk.get(url("customer_export"), by_address).status_code == 403
    assert clerk.get(url("customer_export"), {"customer": "finn@example.com"}).status_code == 200


@pytest.mark.parametrize("permissions", [["view_import"], ["view_import", "add_import", "delete_import"]])
def test_permissions_on_imports_show_no_cell_of_anothers_file(admin_client, staff, products, permissions):
    done, waiting, failed = import_file(admin_client), upload(admin_client), upload(admin_client)
    Import.objects.filter(pk=failed).update(status="failed", error="“gus@example.com” is not a date.")
    clerk = staff(*permissions)

    pages = [url("import_changelist")]
    for number in (done, waiting, failed):
        pages += [url(f"import_{name}", number) for name in ("change", "check", "skipped", "undo")]
    for page in pages:
        assert "@example.com" not in clerk.get(page, follow=True).text, page
    assert "Unknown product line 5 1" in words(clerk.get(url("import_change", done)))


def test_the_uploader_and_those_who_may_see_the_stored_rows_see_the_cells(staff, products):
    uploader, clerk = staff("add_import", "view_import"), staff("view_import", "view_event")
    orders = url("import_skipped", import_file(uploader))
    text = "customer_id,product_id,rating,review,timestamp\n1,tea-1,5,Good,2024-01-01\n1,x,5,Bad,2024-01-01"
    reviews = url("import_skipped", import_file(uploader, text))

    assert "gus@example.com" in uploader.get(orders).text
    assert "gus@example.com" in clerk.get(orders).text
    assert "Bad" in uploader.get(reviews).text
    assert clerk.get(reviews).status_code == 403
