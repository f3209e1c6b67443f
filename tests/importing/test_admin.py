"""The upload page."""

from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from recommender import privacy
from recommender.admin.imports import forms
from recommender.importing import clean_up, uploads
from recommender.models import Import, SkippedRow, UploadPiece
from tests.importing.stored import lines

URL = "/admin/recommender/import/"
ORDERS = "Customer,Thing,Date,Qty,Phone\nann,tea-1,01/02/2024,2,555\nbo,=<b>,01/02/2024,1,556\n"
SETTLED = {"column_product_id": "Thing", "dates": "day-first"}


def upload(client, content=ORDERS):
    return client.post(
        f"{URL}add/", {"file": SimpleUploadedFile("orders.csv", content.encode())}, follow=True
    )


def confirm(client, **options):
    url = f"{URL}{Import.objects.first().pk}/check/"
    return client.post(url, {**SETTLED, **options, "import": ""}, follow=True)


def test_upload_settle_import_download_and_undo(admin_client, products):
    page = upload(admin_client)
    check = page.request["PATH_INFO"]
    assert "No column names the product" in page.text
    assert "day first" in admin_client.post(check, {"column_product_id": "Thing"}, follow=True).text
    page = admin_client.post(check, SETTLED, follow=True).text
    assert all(
        text in page for text in ("New order lines<strong>1<", "1 Feb 2024", "Tea box", "line 3 (=&lt;b&gt;)")
    )
    assert not lines()

    for _ in range(2):
        assert "Unknown product" in confirm(admin_client).text
    assert lines("person", "product", "quantity") == ["ann tea-1 2"]
    assert not UploadPiece.objects.exists()
    own = check.removesuffix("check/")
    row = admin_client.get(f"{own}skipped/").text.splitlines()[1]
    assert row.startswith("3,unknown product,bo,'=<b>,01/02/2024,1,origin:")
    assert "orders.csv" in admin_client.get(URL).text

    assert "Undo this import?" in admin_client.get(f"{own}undo/").text
    assert lines()
    admin_client.post(f"{own}undo/")
    assert not lines()
    assert [entry.get_admin_url() for entry in LogEntry.objects.all()] == [own, own]


def test_statuses_are_settled_in_the_preview_which_counts_what_is_new(admin_client, load):
    content = "order,customer,sku,date,qty,price,status\n1,a,tea-1,2024-01-01,1,100,paid\n"
    load(content)
    content += "2,b,tea-1,2024-01-02,2,5,Boxed\n3,c,tea-1,2024-01-03,1,9,cancelled\n"
    page = upload(admin_client, content)
    assert "Boxed (1)" in page.text
    check, answers = page.request["PATH_INFO"], {"status:boxed": "paid"}
    page = admin_client.post(check, answers, follow=True).text
    tiles = "New order lines<strong>1<", "Orders<strong>1<", "Customers<strong>1<", "Revenue<strong>£10.00<"
    assert [tile for tile in tiles if tile not in page] == []
    admin_client.post(check, answers | {"import": ""})
    assert lines("order") == ["1", "2"]

    page = upload(admin_client, content)
    assert "would add nothing" in page.text
    assert "nothing added" in admin_client.post(page.request["PATH_INFO"], {"import": ""}, follow=True).text


def test_a_downloaded_row_with_a_cell_too_many_stays_malformed(admin_client, products):
    rows = "1,2024-01-01,tea-1,1,120.95,555,5\n2,2024-01-01,tea-2,10.95,555,0\n"
    upload(admin_client, "order,date,Thing,price,phone,order discount\n" + rows)
    confirm(admin_client)
    skipped = admin_client.get(f"{URL}{Import.objects.get().pk}/skipped/").text
    upload(admin_client, skipped)
    assert "Malformed row" in confirm(admin_client).text
    assert lines("price") == ["10.95"]


def test_a_refusal_late_in_the_file_keeps_it_for_another_try(admin_client, products):
    upload(admin_client, ORDERS.replace("Qty", "Rating") + "cy,tea-1,2024-01-01,9,\n" * 5)
    assert "off the scale" in confirm(admin_client).text
    assert "New ratings" in confirm(admin_client, scale="1-10").text


@pytest.mark.parametrize(
    ("permission", "allowed"),
    [
        ("view", {"", "1/"}),
        ("add", {"add/", "1/check/", "1/discard/"}),
        ("delete", {"1/undo/"}),
    ],
)
def test_each_page_needs_its_permission(client, db, permission, allowed):
    Import.objects.create(pk=1, name="orders.csv")
    user = User.objects.create(username="staff", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename=f"{permission}_import"))
    client.force_login(user)
    pages = ["", "add/", "1/", "1/check/", "1/skipped/", "1/undo/", "1/discard/"]
    assert {page for page in pages if client.post(URL + page).status_code != 403} == allowed


def test_an_upload_past_the_limit_is_refused(admin_client, monkeypatch):
    monkeypatch.setattr(forms, "MAX_UPLOAD_MB", 1)
    assert "The limit is 1 MB" in upload(admin_client, "a" * 2**21).text
    assert not Import.objects.exists()


def test_uploads_and_skipped_rows_are_not_kept_for_ever(admin_client, products):
    upload(admin_client, ORDERS + "cy,gone,01/02/2024,1,557\n")
    confirm(admin_client)
    privacy.forget("bo")
    upload(admin_client)
    for days, left in [(0, (1, 1)), (2, (0, 1)), (31, (0, 0))]:
        Import.objects.update(changed=timezone.now() - timedelta(days=days))
        clean_up()
        assert (UploadPiece.objects.count(), SkippedRow.objects.count()) == left


def test_a_large_file_is_imported_while_the_page_waits(
    live_server, admin_user, products, new_page, save, monkeypatch
):
    monkeypatch.setattr(uploads, "AT_ONCE_BYTES", 0)
    page = new_page(viewport={"width": 375, "height": 700})
    page.goto(f"{live_server}{URL}add/")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", "password")
    page.click("[type=submit]")
    page.set_input_files("[type=file]", save(ORDERS.replace("Thing", "SKU")))
    page.click("text=Upload and preview")
    page.select_option(".rec-asked select", "month-first")
    page.click("button:text-is('Update the preview')")
    page.wait_for_selector("text=2 Jan 2024")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.click("button:text-is('Import')")
    page.wait_for_selector("text=New order lines")
    assert lines("time") == ["2024-01-02T00:00:00"]
