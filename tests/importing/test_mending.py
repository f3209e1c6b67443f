"""A mended file of skipped rows gives what a clean original would have."""

import random

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from tests.importing.stored import lines, ratings

FIELDS = "person", "product", "time", "order", "quantity", "refunded", "price", "currency"


@pytest.fixture
def mend(load, command, tmp_path):
    """Imports a faulty file and its mended rows, and compares the result with that of the mended whole."""

    def run(content, mends, *options):
        def mended(text):
            for wrong, right in mends.items():
                text = text.replace(wrong, right)
            return text

        def stored():
            return sorted(lines(*FIELDS)), sorted(ratings("person", "product", "value", "review"))

        load(mended(content), *options)
        clean = stored()
        command("--undo")
        skipped = tmp_path / "skipped.csv"
        load(content, *options, "--skipped", skipped)
        assert stored() != clean
        skipped.write_text(mended(skipped.read_text("utf-8-sig")))
        for _ in range(2):
            command(skipped)
            assert stored() == clean
        load(mended(content), *options)
        assert stored() == clean

    return run


ORDER = "order,customer,date,sku,qty,price,status\n1,a,2024-01-01,tea-1,2,5,paid\n"


@pytest.mark.parametrize("quantity", [1, 2, -1])
def test_a_second_line_of_a_product(mend, quantity):
    mend(ORDER + f"1,a,2024-01-01,TYPO,{quantity},5,paid\n", {"TYPO": "tea-1"})


def test_a_second_return_of_a_product(mend):
    mend(ORDER + "1,a,2024-01-03,tea-1,-1,5,\n1,a,2024-01-03,TYPO,-1,5,\n", {"TYPO": "tea-1"})


def test_a_second_line_whose_first_came_from_an_earlier_file(mend, load):
    load(ORDER)
    mend(ORDER + "1,a,2024-01-01,TYPO,2,5,paid\n", {"TYPO": "tea-1"})


def test_an_orders_total_stays_the_orders(mend):
    mend("order,sku,date,qty,total\n1,tea-1,2024-01-01,2,9\n1,TYPO,2024-01-01,1,9\n", {"TYPO": "tea-2"})


def test_accounts_are_matched_again(mend):
    User.objects.create(username="a")
    mend(ORDER + "2,a,2024-01-02,TYPO,1,5,paid\n", {"TYPO": "tea-2"}, "--users", "username")


def test_what_the_whole_file_showed_still_holds(mend):
    content = "order;date;sku;qty;price\n1;13/02/2024;tea-1;1;2,50\n2;01/02/2024;TYPO;1;1.200\n"
    mend(content, {"TYPO": "tea-2"})


def test_a_scale_and_a_review_that_looks_like_a_formula(mend):
    content = "user,sku,date,rating,review\na,tea-1,2024-01-01,9,\nb,TYPO,2024-01-01,4,- thin\n"
    mend(content, {"TYPO": "tea-2"}, "--scale", "1-10")


def test_a_cell_too_many(mend):
    content = "order,date,sku,price,notes\n1,2024-01-01,tea-1,1,120.95,\n2,2024-01-01,tea-2,10.95,\n"
    mend(content, {"1,120.95": "1120.95"})


def test_an_unmended_row_is_skipped_again(load, command, tmp_path):
    load(
        "order,date,sku,price,notes\n1,2024-01-01,tea-1,1,120.95,\n2,2024-01-01,tea-2,10.95,\n",
        "--skipped",
        tmp_path / "1",
    )
    with pytest.raises(CommandError, match="1 malformed row"):
        command(tmp_path / "1", "--skipped", tmp_path / "2")
    first, second = ((tmp_path / name).read_text().split("origin:")[0] for name in "12")
    assert first == second


@pytest.mark.parametrize("seed", range(8))
def test_any_faults_in_discounted_orders(mend, seed):
    chance = random.Random(seed)
    content = "Name,Email,Created at,Discount Amount,Lineitem sku,Lineitem quantity,Lineitem price\n"
    content += "#99,z@example.com,2024-01-01,0,tea-1,1,4\n#98,z@example.com,2024-01-01,0,TYPO-1,1,4\n"
    for order in range(1, 7):
        for line in range(chance.randint(1, 4)):
            date, discount = chance.choice(["2024-01-02", "2024-01-02", "SOON"]), chance.choice([0, 3])
            start = f"c{order}@example.com,{date},{discount}" if line == 0 else ",,"
            sku = chance.choice(["tea-1", "tea-1", "TYPO-1", "tea-2"])
            content += (
                f"#{order},{start},{sku},{chance.randint(1, 2)},{chance.choice(['7', '7', '7', 'seven'])}\n"
            )
    mend(content, {"TYPO-": "tea-", "SOON": "2024-01-02", "seven": "7"})


def test_a_changed_note_is_refused(load, command, tmp_path):
    load(ORDER + "2,a,2024-01-02,gone,1,5,paid\n", "--skipped", skipped := tmp_path / "skipped.csv")
    skipped.write_text(skipped.read_text().replace("origin:", "origin:x"))
    with pytest.raises(CommandError, match="skipped_from was changed"):
        command(skipped)
