"""The parts of `history_sql`'s query that read what a person was shown and what they clicked."""

from recommender.core.db import epoch_sql, newest_limit_sql
from recommender.models import Click, Impression
from recommender.models.placements import LISTING

IMPRESSION = -1  # its product is a JSON array of keys
CLICK = -2

_REMEMBERED_LISTS = 100  # a person's newest


def exposure_selects(vendor: str) -> list[str]:
    return [_impressions(vendor), _clicks(vendor)]


def _impressions(vendor: str) -> str:
    """A listing shows every product whatever we think of it, so its impressions are left out."""
    shown = "CAST(products AS text)" if vendor == "postgresql" else "products"
    return f"""SELECT unix_time, 0, shown, {IMPRESSION}, 0, 0, 0 FROM (
        SELECT {epoch_sql(vendor, "time")} AS unix_time, {shown} AS shown FROM {Impression._meta.db_table}
        WHERE person = %s AND placement <> '{LISTING}'
        ORDER BY time DESC {newest_limit_sql(vendor, _REMEMBERED_LISTS)}
    ) AS newest_impressions"""


def _clicks(vendor: str) -> str:
    return f"""SELECT 0, 0, product, {CLICK}, 0, 0, 0 FROM (
        SELECT product FROM {Click._meta.db_table} WHERE person = %s
        ORDER BY impression DESC {newest_limit_sql(vendor, _REMEMBERED_LISTS)}
    ) AS newest_clicks"""
