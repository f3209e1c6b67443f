"""Between trainings: takes new orders, events and products into the live models."""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from recommender import store
from recommender.core import config_cache
from recommender.core.algorithm_config import algorithm_class
from recommender.core.errors import log_errors
from recommender.core.locks import locked
from recommender.models import Listing, ModelVersion
from recommender.tracking.orders import pull_orders
from recommender.training.dataset import Snapshot, last_ids, take_snapshot
from recommender.training.listings import copy_new_products
from recommender.training.plans import needed_recipes


def refresh() -> None:
    """Reads no more history than is new. Raises `BusyError` while other training work goes on."""
    with locked():
        with log_errors("delete old models"):
            store.sweep()  # first, so that workers have had time to fetch what the last refresh replaced
        with log_errors("read new products"):
            copy_new_products()
        with log_errors("read new orders"):
            pull_orders(overlap=timedelta(hours=1))
        read: dict[tuple[int, int, bytes], Snapshot] = {}
        for recipe in needed_recipes():
            version = ModelVersion.objects.published().filter(recipe=recipe.key).first()
            if version and _is_behind(version):
                with log_errors(f"refresh {version}"):
                    _refresh(version, read)


def _is_behind(version: ModelVersion) -> bool:
    if last_ids() != (version.last_event, version.last_rating):
        return True
    return Listing.objects.filter(added__gt=version.refreshed or version.run.started).exists()


def _refresh(version: ModelVersion, read: dict[tuple[int, int, bytes], Snapshot]) -> None:
    """Models that have come equally far, as those of one run have, share one reading of the news."""
    model = store.load(version)
    vocabulary = model.shelf.vocabulary
    known = version.last_event, version.last_rating, vocabulary.encoded.tobytes()
    if known not in read:
        read[known] = take_snapshot(*known[:2], vocabulary.keys(np.arange(len(vocabulary))))
    news = read[known]
    # It may have lost its files meanwhile, and must not get them back.
    unchanged = ModelVersion.objects.filter(pk=version.pk, manifest=version.manifest)
    store.save(version, model.refreshed(news.news_for(algorithm_class(version.algorithm))))
    unchanged.update(
        manifest=version.manifest,
        format=version.format,
        last_event=news.last_event,
        last_rating=news.last_rating,
        refreshed=timezone.now(),
        fault="",  # a worker that still cannot load it will say so again
    )
    config_cache.touch()
