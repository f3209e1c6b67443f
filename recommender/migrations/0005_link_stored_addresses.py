"""Links the addresses that are already stored to their people, as far as the stored rows tell."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from django.db import migrations

ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
FILE_PREFIX = "file:"


def link_addresses(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("recommender", name).objects.using(schema_editor.connection.alias)

    # `--users` linked an address in clear to its account, even that of someone who had been erased.
    in_clear = rows("VisitorLink").filter(visitor__startswith=FILE_PREFIX, visitor__contains="@")
    accounts = set(rows("VisitorLink").values_list("person", flat=True))
    pairs = [(link.visitor.removeprefix(FILE_PREFIX), link.person) for link in in_clear]
    in_clear.delete()

    for name in ("Event", "Rating"):
        keys = rows(name).filter(person__contains="@").order_by().values_list("person", flat=True).distinct()
        pairs += [(key, key) for key in keys]
    for batch in rows("Import").all():
        pairs += skipped_addresses(batch.report, rows("SkippedRow").filter(batch=batch).exclude(person=""))

    link_model = apps.get_model("recommender", "AddressLink")
    links = {}
    for address, person in pairs:
        if ADDRESS.fullmatch(address):
            digest = sha256(f"person:{address.lower()}".encode()).hexdigest()
            links[digest, person] = link_model(digest=digest, person=person, is_account=person in accounts)
    rows("AddressLink").bulk_create(links.values(), batch_size=500)


def skipped_addresses(report: dict[str, Any], skipped_rows: Any) -> Iterator[tuple[str, str]]:
    """Yields the address and the person of each skipped row. Its cells are those of the columns in use."""
    columns = report.get("columns", {})
    if "email" not in columns:
        return
    position = sorted(set(columns.values())).index(columns["email"])
    for row in skipped_rows.exclude(cause="malformed"):
        yield json.loads(row.cells)[position].strip(), row.person


class Migration(migrations.Migration):
    dependencies = [("recommender", "0004_address_links_and_erasure_queue")]

    operations = [migrations.RunPython(link_addresses, migrations.RunPython.noop)]
