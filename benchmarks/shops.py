"""Reads a shop's folder, with its products.csv.gz and events.csv.gz, into the engine's data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from recommender.engine.data import Dataset, Events, Product, Review
from recommender.engine.interactions import Interactions
from recommender.engine.terms import Kind


def read_shop(folder: Path) -> Dataset:
    import pandas as pd

    listed = pd.read_csv(folder / "products.csv.gz", dtype=str, keep_default_na=False)
    listed = listed.sample(frac=1, random_state=0)  # so that no tie is broken by the file's order
    rows = pd.read_csv(folder / "events.csv.gz", dtype=str)
    rows = rows.reindex(columns=rows.columns.union(["order_id", "rating", "review"]))
    order = pd.factorize(rows.order_id)[0]
    time = (pd.to_datetime(rows.timestamp, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    events = Events.of(
        product=pd.Index(listed.product_id).get_indexer(rows.product_id),
        kind=rows.event.map({kind.name.lower(): kind.value for kind in Kind}),
        time=time,
        rating=rows.rating.astype(float),
        customer=pd.factorize(rows.customer_id.fillna("order " + pd.Series(order).astype(str)))[0],
        order=order,
    )
    reviews = [
        Review(int(events.product[row]), time[row], text) for row, text in rows.review.dropna().items()
    ]
    return Dataset([_product(row) for row in listed.to_dict("records")], events, float(time.max()), reviews)


def random_split(data: Dataset, share: float, seed: int = 0) -> tuple[Dataset, Events]:
    """The papers' split: this share of the customer and product pairs is held out, whatever their dates."""
    opinions, row = Interactions.with_rows(data.events)
    held_out = (np.random.default_rng(seed).random(len(opinions)) < share)[row]
    return replace(data, events=data.events[~held_out], reviews=()), data.events[held_out]


def _product(row: dict[str, str]) -> Product:
    categories = tuple(filter(None, row.get("category", "").split(" > ")))
    price = float(row.get("price") or 0) or None
    return Product(
        row["product_id"], row["title"], row.get("description", ""), row.get("brand", ""), categories, price
    )
