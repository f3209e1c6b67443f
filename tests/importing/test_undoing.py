"""Undoing leaves what the other imports hold, and matching accounts later moves rows."""

import random

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from recommender import privacy
from recommender.models import Import, MovedRow, SharedRows
from tests.importing.stored import HEADER, lines, ratings

MIXED = HEADER.replace("\n", ",rating\n")


@pytest.mark.parametrize("seed", range(5))
def test_what_stays_is_what_the_standing_imports_hold(load, command, seed):
    chance = random.Random(seed)
    kinds = "view,2024-01-01,,,,", "purchase,2024-01-01,{},1,5,", "rating,2024-01-01,,,,4"
    rows = {f"c{n}": f"c{n},tea-1,{kinds[n % 3].format(n)}\n" for n in range(24)}
    standing = {}
    for _ in range(4):
        people = chance.sample(sorted(rows), 12)
        load(MIXED + "".join(rows[person] for person in people))
        standing[Import.objects.first().pk] = set(people)
    for batch in chance.sample(sorted(standing), 4):
        command("--undo", batch)
        del standing[batch]
        assert sorted(lines("person") + ratings("person")) == sorted(set().union(*standing.values()))
    assert not SharedRows.objects.exists()


@pytest.mark.parametrize("refund", ["1,tea-1,2024-01-05,-2,", "1,tea-1,2024-01-01,2,refunded"])
def test_a_refund_that_two_files_tell_of_stays_until_both_are_undone(load, command, refund):
    header = "order,sku,date,qty,status\n"
    load(header + "1,tea-1,2024-01-01,2,paid")
    load(header + refund)
    load(header + refund)
    command("--undo", Import.objects.all()[1].pk)
    assert lines("refunded") == ["2"]
    command("--undo")
    assert lines("refunded") == ["0"]


def test_rows_that_an_import_of_the_first_release_may_hold_are_not_removed(load, command, admin_client):
    january, february = "a,tea-1,view,2024-01-01\n", "b,tea-1,view,2024-02-01\n"
    load(HEADER + january)
    load(HEADER + january + february)
    later, earlier = Import.objects.all()
    del later.report["digest"]
    later.save()
    SharedRows.objects.all().delete()

    with pytest.raises(CommandError, match=f"Import {later.pk}, .* Undo it first"):
        command("--undo", earlier.pk)
    page = admin_client.post(f"/admin/recommender/import/{earlier.pk}/undo/", follow=True)
    assert "Undo it first" in page.text
    assert lines("person") == ["a", "b"]
    command("--undo", later.pk)
    command("--undo", earlier.pk)
    assert not lines()


ANNS = (
    MIXED
    + "ann,tea-1,purchase,2024-01-01,1,1,5,\nann,tea-2,rating,2024-01-01,,,,4\nbo,tea-1,view,2024-01-01\n"
)


def test_matching_accounts_later_moves_the_rows_and_can_be_undone(load, command):
    account = f"user:{User.objects.create(username='ann').pk}"
    load(ANNS)
    load(HEADER + "ann,tea-3,view,2024-02-01\n")  # another system's, for all we know
    output = load(ANNS, "--users", "username", "--dry-run")
    assert "Would add nothing.\nAlready there: 3.\nOf these, to move to their accounts: 2." in output
    assert "moved to their accounts: 2." in load(ANNS, "--users", "username")
    assert (lines("person"), ratings("person")) == ([account, "bo", "ann"], [account])
    command("--undo")
    assert (lines("person"), ratings("person")) == (["ann", "bo", "ann"], ["ann"])


def test_erasing_an_account_forgets_where_its_rows_came_from(load):
    ann = User.objects.create(username="ann")
    load(ANNS)
    load(ANNS, "--users", "username")
    privacy.forget(ann)
    assert (lines("person"), MovedRow.objects.count()) == (["bo"], 0)


def test_an_objectors_rows_still_move_back(load, command):
    ann = User.objects.create(username="ann")
    load(ANNS)
    load(ANNS, "--users", "username")
    privacy.set_objection(ann, True)
    privacy.set_objection(ann, False)
    command("--undo")
    assert (lines("person"), ratings("person")) == (["ann", "bo"], ["ann"])


def test_an_import_that_added_nothing_says_so(load, command):
    load(ANNS)
    assert load(ANNS).endswith("Nothing has changed.\n")
    assert ["nothing added" in line for line in command("--list").splitlines()] == [False, True]


def test_a_dry_run_counts_only_what_is_new(load):
    header = "order,customer,sku,date,qty,price,status\n1,a,tea-1,2024-01-01,1,100,paid\n"
    load(header)
    rows = (
        "2,b,tea-1,2024-01-02,2,5,paid\n2,b,tea-2,2024-01-02,1,2.5,paid\n3,c,tea-1,2024-01-03,1,9,cancelled\n"
    )
    assert "Orders: 1. Customers: 1. Revenue: £12.50." in load(header + rows, "--dry-run")
