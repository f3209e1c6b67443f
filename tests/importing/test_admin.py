"""The upload page."""

from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from recommender import privacy
from recommender.admin.imports import forms
from recommender.importing import tidy, uploads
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
    assert all(text in page for text in ("1 of 2 rows", "1 Feb 2024", "Tea box", "line 3 (=&lt;b&gt;)"))
    assert not lines()

    for _ in range(2):
        assert "Unknown product" in confirm(admin_client).text
    assert lines("person", "product", "quantity") == ["ann tea-1 2"]
    assert not UploadPiece.objects.exists()
    own = check.removesuffix("check/")
    assert (
        admin_client.get(f"{own}skipped/").text.splitlines()[1] == "3,unknown product,bo,'=<b>,01/02/2024,1"
    )
    assert "orders.csv" in admin_client.get(URL).text

    assert "Undo this import?" in admin_client.get(f"{own}undo/").text
    assert lines()
    admin_client.post(f"{own}undo/")
    assert not lines()
    assert [entry.get_admin_url() for entry in LogEntry.objects.all()] == [own, own]


def test_a_refusal_late_in_the_file_keeps_it_for_another_try(admin_client, products):
    upload(admin_client, ORDERS.replace("Qty", "Rating") + "cy,tea-1,2024-01-01,9,\n" * 5)
    assert "off the scale" in confirm(admin_client).text
    assert "New ratings" in confirm(admin_client, scale="1-10").text


@pytest.mark.parametrize(
    ("permission", "allowed"),
    [
        ("view", {"", "1/", "1/skipped/"}),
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
        tidy()
        assert (UploadPiece.objects.count(), SkippedRow.objects.count()) == left


def test_a_large_file_is_imported_while_the_page_waits(
    live_server, admin_user, products, new_page, save, monkeypatch
):
    monkeypatch.setattr(uploads, "_AT_ONCE_BYTES", 0)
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
