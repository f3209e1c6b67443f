"""Stores the audience model, which names no customer.

In place of a key it holds a reference to one of the customer's own rows: an event's id, or a rating's id
with a minus sign. Erasure deletes that row, and with it the only link from the model to the person.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Max

from recommender.core.db import batched, plain_rows
from recommender.engine.arrays.serialization import unpack
from recommender.engine.audiences.model import AudienceModel
from recommender.engine.data import Ints
from recommender.identity.counting import counted
from recommender.models import AudienceVersion, Event, Rating
from recommender.store.files import ModelFiles


@dataclass(frozen=True, eq=False)
class StoredAudiences:
    model: AudienceModel
    references: Ints  # (customers,); 0 for one who has no name


def files_of(version: AudienceVersion) -> ModelFiles:
    return ModelFiles(f"audience-{version.pk}-", version.manifest)


def save(version: AudienceVersion, audiences: StoredAudiences) -> None:
    """Stores the model under a new version, and then deletes the older ones. A sweep deletes their files."""
    version.save()
    manifest = files_of(version).save(audiences)
    AudienceVersion.objects.filter(pk=version.pk).update(manifest=manifest)
    AudienceVersion.objects.filter(pk__lt=version.pk).delete()


def load(version: AudienceVersion) -> StoredAudiences:
    files = files_of(version)
    return unpack(StoredAudiences, files.manifest()["model"], files.array)


def references_by_person(people: Iterable[str], last_event: int, last_rating: int) -> dict[str, int]:
    """Returns a reference to each person's newest row up to these ids, as retention deletes that last."""
    references = {}
    for batch in batched(people):
        for model, last, sign in ((Rating, last_rating, -1), (Event, last_event, 1)):
            rows = model.objects.filter(person__in=batch, pk__lte=last)
            for person, pk in plain_rows(rows.values_list("person").annotate(Max("pk")).order_by()):
                references[person] = sign * pk
    return references


def people_by_reference(references: Sequence[int]) -> dict[int, str]:
    """Returns whose row each reference names now. Deleted rows and staff are left out."""
    people = {}
    for model, sign in ((Rating, -1), (Event, 1)):
        for ids in batched(sign * reference for reference in references if sign * reference > 0):
            rows = counted(model.objects.filter(pk__in=ids), cached=True)
            for pk, person in rows.values_list("pk", "person"):
                people[sign * pk] = person
    return people
