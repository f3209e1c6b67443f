"""A file gives the same rows in every form that people save it in, or a message that names the cause."""

import csv
import gzip
import io
import json
import random
import zipfile
from datetime import datetime

import pytest
from django.core.management import CommandError
from openpyxl import Workbook

from recommender.importing import Options, import_file
from tests.importing.stored import HEADER, lines, ratings
from tests.shop.models import Product

ROWS = [
    ["Customer ID", "SKU", "Order Date", "InvoiceNo", "Qty", "Unit Price"],
    ["00123", "tea-1", "2024-01-31 09:30:00", "7", "2", "2.55"],
    ["Zoë", "tea-2", "2024-07-02 15:00:00", "8", "1200", "1234.5"],
    ["1e5", "tea-2", "2024-07-02 15:00:00", "9", "1", "3"],
]
STORED = [
    "00123 tea-1 2024-01-31T09:30:00 7 2 2.55",
    "Zoë tea-2 2024-07-02T14:00:00 8 1200 1234.5",
    "1e5 tea-2 2024-07-02T14:00:00 9 1 3",
]


def text(rows=ROWS, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(rows)
    return output.getvalue()


def workbook(**sheets):
    book, output = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(output)
    return output.getvalue()


def zipped(**files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
TYPED = [[a, b, datetime.fromisoformat(c), int(d), float(e), float(f)] for a, b, c, d, e, f in ROWS[1:]]
GERMAN = (
    text(delimiter=";").replace("2.55", "2,55 €").replace("1234.5", "1.234,50 €").replace("1200", "1.200")
)
FORMS = {
    "csv": text(),
    "tsv": text(delimiter="\t"),
    "old mac": text(lineterminator="\r"),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "spaces": text().replace(",", " , "),
    "german": GERMAN.encode("cp1252"),
    "money": text().replace("2.55", "£2.55").replace("1234.5", '"GBP 1,234.50"').replace("1200", '"1,200"'),
    "bom": text().encode("utf-8-sig"),
    "utf-16": text(delimiter="\t").encode("utf-16"),
    "decomposed": text().replace("ë", "e\N{COMBINING DIAERESIS}"),
    "title": "sep=;\nOrders, by date\n\n" + GERMAN,
    "empty rows": text([ROWS[0], [], ROWS[1], [""] * 6, [" "], *ROWS[2:], [""] * 9]),
    "a separator after each row": text(ROWS[:1]) + text([[*row, ""] for row in ROWS[1:]]),
    "a separator after the header too": text([[*row, ""] for row in ROWS]),
    "two files joined": text([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "letter case": text().replace("tea", "TEA").replace("Customer ID,SKU", "CUSTOMER_ID,sku"),
    "reversed columns": text([row[::-1] for row in ROWS]),
    "data frame": text().replace(",7,", ",7.0,").replace("00123", "'00123"),
    "gzip": gzip.compress(text().encode()),
    "zip": zipped(orders=text()),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json with stray commas": "".join(f"{json.dumps(record)[:-1]},}}\n" for record in RECORDS),
    "json array": json.dumps(RECORDS, indent=2),
    "json array on one long line": json.dumps([RECORDS[0] | {"Notes": "a" * 2**20}, *RECORDS[1:]]),
    "xlsx": workbook(Notes=[["From the till"]], Orders=[["Orders"], [], ROWS[0], *TYPED]),
    "gzip of xlsx": gzip.compress(workbook(Orders=ROWS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_rows(load, form):
    assert "Skipped" not in load(FORMS[form])
    assert lines() == STORED
    assert "Added nothing" in load(text())


def test_an_accent_late_in_a_file_decides_its_encoding(load):
    load((text(ROWS[:1]) + (" " * 1000 + "\n") * 1500 + text(ROWS[1:])).encode("cp1252"))
    assert lines() == STORED


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize(
    ("name", "price", "encoding"),
    [
        ("Tom Smith", "£3.95", "cp1252"),
        ("Hélène Côté", "3.95 €", "cp1252"),
        ("Łukasz Dąbrowski", "3.95 zł", "cp1250"),
        ("Иван Петров", "3.95", "cp1251"),
        ("山田太郎さん", "3.95", "cp932"),
    ],
)
def test_the_encodings_that_excel_saves_are_found(load, name, price, encoding, rows):
    content = "Order Number,Order Date,Customer,SKU,Item Name,Qty,Unit Price\r\n"
    content += "".join(f"{n + 1},13/09/2024,{name},tea-1,Green tea,1,{price}\r\n" for n in range(rows))
    load(content.encode(encoding))
    assert lines("person", "price") == [f"{name} 3.95"] * rows


def test_a_cell_too_many_is_noticed_though_the_last_is_empty(load):
    output = load("order,date,sku,price,notes\n1,2024-01-01,tea-1,1,120.95,\n2,2024-01-01,tea-2,10.95,\n")
    assert "1 malformed row: line 2" in output
    assert lines("price") == ["10.95"]


@pytest.mark.parametrize(
    ("number_format", "currency"),
    [
        ('#,##0.00\\ "€"', "EUR"),
        ("[$€-407]#,##0.00", "EUR"),
        ("[$$-409]#,##0.00;[Red]-[$$-409]#,##0.00", "USD"),
        ("#,##0.00\\ [$CHF-807]", "CHF"),
        ("[$-407]#,##0.00", "GBP"),
        ('"$"#,##0.00_);("$"#,##0.00)', "GBP"),
    ],
)
def test_a_workbook_may_hold_the_currency_in_a_cells_format(load, number_format, currency):
    book, output = Workbook(), io.BytesIO()
    for row in (ROWS[0], TYPED[0]):
        book.active.append(row)
    book.active["F2"].number_format = number_format
    book.save(output)
    load(output.getvalue())
    assert lines("price", "currency") == [f"2.55 {currency}"]


def test_plain_text_is_read_as_utf_8(load):
    assert "(CSV, utf-8)" in load(HEADER + "a,tea-1,view,2024-01-01\n")


def test_a_no_break_space_makes_no_other_customer(load):
    load(HEADER + "Ann\N{NO-BREAK SPACE}Lee,tea-1,view,2024-01-01\n")
    assert lines("person") == ["Ann Lee"]


def test_the_encoding_can_be_given(load):
    content = text().replace("Zoë", "Ζωή").encode("cp1253")
    with pytest.raises(CommandError, match="--encoding"):
        load(content, "--encoding", "utf-8")
    load(content, "--encoding", "cp1253")
    assert lines("person")[1] == "Ζωή"


@pytest.mark.parametrize(
    "date",
    [
        "2024-03-14T15:09:00Z",
        "2024-03-14 20:39:00 +0530",
        "2024-03-14 15:09:00 UTC",
        "2024-3-14 15:09",
        "2024/03/14 15:09",
        "14/03/2024 15:09",
        "3/14/24 3:09 PM",
        "14.03.2024, 15:09:00",
        "14-Mar-24 15:09",
        "March 14th, 2024 at 3:09 p.m.",
        "Mar 14, 2024 8:09:00 AM PDT",
        "Thu, 14 Mar 2024 15:09:00 GMT",
        "Thu Mar 14 2024 16:09:00 GMT+0100 (Central European Time)",
        "2024年3月14日 15:09",
        "14. März 2024 15:09",
        "jeu. 14 mars 2024 à 15:09",
        "14 de marzo de 2024, 15:09",
        "14 mrt. 2024 15:09",
        "14 marca 2024 15:09",
        "14 марта 2024 г., 15:09",
        "2024. március 14. 15:09",
        "20240314150900",
        "1710428940",
        "1710428940000",
        "45365.63125",
    ],
)
def test_date_spellings(load, date):
    load(text([ROWS[0], ["a", "tea-1", date, 1, 1, 1]]))
    assert lines("time") == ["2024-03-14T15:09:00"]


def test_date_and_time_in_two_columns(load):
    load("customer,sku,qty,date,time\na,tea-1,1,14/03/2024,15:09\n")
    assert lines("time") == ["2024-03-14T15:09:00"]


def test_dates_that_could_be_either_are_refused_until_something_settles_them(load):
    either = HEADER + "a,tea-1,view,01/02/2024\n"
    with pytest.raises(CommandError, match=r"01/02/2024” on line 2.*--day-first or --month-first"):
        load(either)
    with pytest.raises(CommandError, match=r"line 3 has the day first.*line 4 has the month first"):
        load(either + "a,tea-1,view,13/02/2024\na,tea-1,view,02/13/2024\n")
    load(either, "--month-first")
    load(either + "a,tea-2,view,13/02/2024\n")
    load(HEADER + "a,tea-1,view,01.03.2024\n")
    assert [time[:10] for time in lines("time")] == ["2024-01-02", "2024-02-01", "2024-02-13", "2024-03-01"]


def test_a_file_without_dates_needs_one(load):
    for options in ([], ["--date", "01/02/2024"]):
        with pytest.raises(CommandError, match="--date 2025"):
            load("user,sku,rating\na,tea-1,4\n", *options)
    load("user,sku,rating\na,tea-1,4\n", "--date", "2024-02-01")
    assert ratings("time") == ["2024-02-01T00:00:00"]


def test_a_number_that_could_be_either_is_refused(load):
    either = "customer;sku;date;price\na;tea-1;2024-01-01;1.234\n"
    with pytest.raises(CommandError, match=r"1.234” on line 2.*--decimal"):
        load(either)
    load(either, "--decimal", "comma")
    load(either.replace(";", ",").replace("tea-1", "tea-2"))
    assert lines("price") == ["1234", "1.234"]


@pytest.mark.parametrize(
    ("price", "stored"),
    [
        ("€3,50", "3.5 EUR"),
        ("$3.50", "3.5 USD"),
        ("1’234.5 CHF", "1234.5 CHF"),
        ("3,5 EUR", "3.5 EUR"),
        ("n/a", "- GBP"),
        ("3.5E+00", "3.5 GBP"),
    ],
)
def test_prices_and_their_currencies(load, price, stored):
    load(f"customer;sku;date;price\na;tea-1;2024-01-01;{price}\n")
    assert lines("price", "currency") == [stored]


def test_columns_can_be_named(load):
    content = "Who,Thing,When,Qty\na,tea-1,2024-01-01,2\n"
    with pytest.raises(CommandError, match=r"Who, Thing, When, Qty.*--column"):
        load(content)
    load(content, "--column", "customer_id=Who", "--column", "product=thing", "--column", "date=When")
    assert lines("person", "product", "quantity") == ["a tea-1 2"]


def test_the_kind_follows_from_the_columns(load):
    load("user,sku,date,stars,comment\na,tea-1,2024-01-01,4 out of 5,Fine\n")
    load("user,sku,viewed at\na,tea-1,2024-01-01\n")
    load("user,sku,date,type,qty,rating\nb,tea-1,2024-01-01,Teapots,2,★★★\n")
    with pytest.raises(CommandError, match="--event"):
        load("user,sku,date\na,tea-2,2024-01-01\n")
    load("user,sku,date\na,tea-2,2024-01-01\n", "--event", "wishlist")
    assert ratings("person", "value", "review") == ["a 4 Fine", "b 3 -"]
    assert lines("kind") == ["0", "3", "1"]


def test_a_total_is_the_lines_unless_it_repeats_for_the_order(load):
    load("order,sku,date,qty,total\n1,tea-1,2024-01-01,2,5\n1,tea-2,2024-01-01,1,4\n")
    load("order,sku,date,qty,total\n2,tea-1,2024-01-01,2,9\n2,tea-2,2024-01-01,1,9\n")
    assert lines("price") == ["2.5", "4", "-", "-"]


def test_letter_case_is_forgiven_only_where_one_product_fits(load):
    Product.objects.bulk_create([Product(sku="a b", slug="one"), Product(sku="A  B", slug="two")])
    output = load(HEADER + "".join(f"a,{sku},view,2024-01-01\n" for sku in ("A b", "a b", "A  B", "Tea-1")))
    assert "unknown product: line 2 (A b)" in output
    assert lines("product") == ["a b", "A  B", "tea-1"]


def test_several_likely_sheets_need_a_choice(load):
    book = workbook(First=ROWS[:2], Second=ROWS)
    with pytest.raises(CommandError, match=r"“First”, “Second”.*--sheet"):
        load(book)
    load(book, "--sheet", "second")
    assert lines() == STORED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "empty"),
        (lambda: gzip.compress(text().encode())[:-12], "cut short"),
        (lambda: gzip.compress(b"\n" * 60 * 2**20), "limit of 50 MB"),
        (lambda: zipped(**{"xl/workbook.xml": " " * 60 * 2**20}), "limit of 50 MB"),
        (lambda: zipped(**{"xl/workbook.xml": "<"}), "workbook is damaged"),
        (lambda: b"\xd0\xcf\x11\xe0 and so on", "xls"),
        (lambda: text() + "a" * 2**20, "Line 5 is longer"),
        (lambda: text().replace("Zoë", '"Zoë'), "Line 3 has a quote"),
        (lambda: '[{"a": ' + "[" * 100_000, "not a JSON array"),
        (lambda: HEADER + "a,nothing,view,2024-01-01\n", r"(?s)No row.*line 2 \(nothing\)"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(load, content, message):
    with pytest.raises(CommandError, match=message):
        load(content())
    assert not lines()


def test_a_workbook_keeps_the_zeros_that_it_shows(load):
    book, output = Workbook(), io.BytesIO()
    for row in (ROWS[0], [123, *TYPED[0][1:], "a note beside the table"]):
        book.active.append(row)
    book.active["A2"].number_format = "00000"
    book.save(output)
    load(output.getvalue())
    assert lines() == STORED[:1]


@pytest.mark.parametrize("seed", range(3))
def test_any_cell_is_stored_or_skipped_with_a_cause(products, save, seed):
    chance = random.Random(seed)
    pieces = [
        *"0123456789.,:-+/ ()'\"\\\0\n\r€eTZ★٣",
        "99999",
        "2024",
        "Jan",
        "pm",
        "nan",
        "inf",
        "E+99",
        "😀",
    ]
    header = [*ROWS[0], "Rating", "Review", "Refunded", "Currency", "Discount %", "Time", "Notes\0"]
    rows = [[*ROWS[1], "4", "Fine", "", "", "", "", ""] for _ in range(1500)]
    for number, row in enumerate(rows):
        row[0] = f"c{number}"
        row[chance.randrange(len(row))] = "".join(chance.choices(pieces, k=chance.randrange(1, 9)))
    report = import_file(save(text([header, *rows])), Options(dates="day-first", decimal=".", scale="0-100"))
    assert report.rows == len(rows) <= len(lines()) + report.total_skipped + report.refunds + report.known
