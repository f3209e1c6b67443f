"""Trains the model that ranks customers for a product."""

from datetime import datetime

import numpy as np

from recommender.engine.audiences.training import fit_audiences
from recommender.engine.terms import Need
from recommender.identity.visitors import is_customer_key
from recommender.models import AudienceVersion
from recommender.store import audiences
from recommender.training.dataset import Snapshot


def update_audiences(snapshot: Snapshot, started: datetime) -> None:
    """Replaces the audience model. A shop with no named customer has none. `started` is the run's start."""
    references = _references(snapshot)
    if not references.any() or not snapshot.data.has(Need.EVENTS):
        AudienceVersion.objects.all().delete()
        return
    model = fit_audiences(snapshot.data, references != 0)
    version = AudienceVersion(trained=started, last_event=snapshot.last_event)
    audiences.save(version, audiences.StoredAudiences(model, references))


def _references(snapshot: Snapshot) -> np.ndarray:
    """Returns the reference of each of the snapshot's people, and 0 for a guest."""
    customers = filter(is_customer_key, snapshot.people)
    by_person = audiences.references_by_person(customers, snapshot.last_event, snapshot.last_rating)
    return np.array([by_person.get(person, 0) for person in snapshot.people], np.int64)
