"""Between trainings: takes new orders, events and products into the live models."""

from datetime import timedelta
from functools import cache

import numpy as np
from django.utils import timezone

from recommender import store
from recommender.conf import conf
from recommender.core import config_cache
from recommender.core.errors import log_errors
from recommender.core.locks import locked
from recommender.models import Event, ModelVersion, Rating
from recommender.tracking.orders import pull_orders
from recommender.training.dataset import Snapshot, read_snapshot
from recommender.training.plans import needed_configs
from recommender.training.stored_products import copy_changes, has_changed_since
from recommender.training.watermarks import IdWatermark, NewRows, find_new_rows


def refresh() -> None:
    """Updates each live model with what is new. Raises `BusyError` while other training work goes on."""
    with locked():
        with log_errors("delete old models"):
            store.sweep()  # first, so that workers have had time to fetch what the last refresh replaced
        with log_errors("read new and changed products"):
            copy_changes(turn=int(timezone.now().timestamp() / 60 / max(conf.refresh_minutes, 1)))
        with log_errors("read new orders"):
            pull_orders(overlap=timedelta(hours=1))
        refresher = _Refresher()
        for config in needed_configs():
            version = ModelVersion.objects.published().filter(config_key=config.key).first()
            if version:
                with log_errors(f"refresh {version}"):
                    refresher.refresh(version)


class _Refresher:
    """Refreshes models. Those that have come equally far, as those of one run have, share what is read."""

    def __init__(self) -> None:
        self.find_new_rows = cache(find_new_rows)
        self.snapshots: dict[tuple[NewRows, NewRows, bytes], Snapshot] = {}

    def refresh(self, version: ModelVersion) -> None:
        gaps = store.load_id_gaps(version)
        last_events = IdWatermark.from_stored(version.last_event, gaps.get("events", ()))
        last_ratings = IdWatermark.from_stored(version.last_rating, gaps.get("ratings", ()))
        events = self.find_new_rows(Event, last_events)
        ratings = self.find_new_rows(Rating, last_ratings)
        last_read = version.refreshed or version.run.started or version.run.created
        if not (events.exist() or ratings.exist() or has_changed_since(last_read)):
            return

        model = store.load(version)
        vocabulary = model.items.vocabulary
        key = events, ratings, vocabulary.encoded.tobytes()
        if key not in self.snapshots:
            self.snapshots[key] = read_snapshot(events, ratings, vocabulary.keys(np.arange(len(vocabulary))))
        snapshot = self.snapshots[key]

        # If an erasure takes the version's files meanwhile, this filter keeps it from getting new ones.
        unchanged = ModelVersion.objects.filter(pk=version.pk, manifest=version.manifest)
        store.save(version, model.refreshed(snapshot.increment), snapshot.id_gaps)
        unchanged.update(
            manifest=version.manifest,
            format=version.format,
            last_event=snapshot.last_event,
            last_rating=snapshot.last_rating,
            refreshed=timezone.now(),
            fault="",  # a worker that still cannot load it will say so again
        )
        config_cache.touch()
