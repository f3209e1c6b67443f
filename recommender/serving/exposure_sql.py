"""The parts of `history_sql`'s query that read what a person was shown and what they clicked."""

from recommender.core.db import newest_limit_sql
from recommender.models import Click, ServedPage

PAGE = -1  # its product is the page's packed products in hex, and its amount the number of lists
CLICK = -2

REMEMBERED_LISTS = 100  # a person's newest


def exposure_selects(vendor: str) -> list[str]:
    return [_pages(vendor), _clicks(vendor)]


def _pages(vendor: str) -> str:
    """A listing shows every product whatever we think of it, so its pages are left out."""
    products_in_hex = "encode(products, 'hex')" if vendor == "postgresql" else "HEX(products)"
    return f"""SELECT 0, id, {products_in_hex}, {PAGE}, widget_count, 0, 0 FROM (
        SELECT id, products, widget_count FROM {ServedPage._meta.db_table}
        WHERE person = %s AND widget_count > 0
        ORDER BY id DESC {newest_limit_sql(vendor, REMEMBERED_LISTS)}
    ) AS newest_pages"""


def _clicks(vendor: str) -> str:
    return f"""SELECT 0, 0, product, {CLICK}, 0, 0, 0 FROM (
        SELECT product FROM {Click._meta.db_table} WHERE person = %s
        ORDER BY impression DESC {newest_limit_sql(vendor, REMEMBERED_LISTS)}
    ) AS newest_clicks"""
