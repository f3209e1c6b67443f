"""Assigns people to the arms of running tests."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from recommender.core import config_cache
from recommender.core.db import db_timeout
from recommender.core.errors import log_errors
from recommender.experiments.browser_arms import remember_arm, remembered_arms
from recommender.experiments.running import ActiveExperiment
from recommender.identity.counting import is_staff
from recommender.identity.visitors import VISITOR_PREFIX, Visit
from recommender.models import Arm, Enrolment
from recommender.tracking.joining import follow_links


@dataclass(frozen=True, eq=False)
class Assignment:
    """A person's place in a test. A newcomer's enrolment is not saved yet."""

    active: ActiveExperiment
    enrolment: Enrolment
    visit: Visit | None = None  # set if the person is at the browser that made this request
    is_inherited: bool = False  # the arm is the browser's, which is in the test already under another key

    @property
    def arm(self) -> Arm:
        return self.active.arms[self.enrolment.arm]

    @property
    def is_new(self) -> bool:
        return self.enrolment.pk is None and not self.is_inherited


def assignments_of(
    person: str, experiments: Collection[ActiveExperiment], request: HttpRequest | None
) -> dict[ActiveExperiment, Assignment]:
    """Returns a person's assignment in each test, with one query. People whom tests leave out have none."""
    visit = Visit.existing(request) if request is not None else None
    if not experiments:
        return {}
    if visit and visit.signed_out is not None and not person:
        return _inherited_assignments(person, experiments, visit)  # for the page that says goodbye
    if not _takes_part(person, visit):
        return {}

    keys = {person}
    if visit and visit.visitor and visit.customer == person:
        keys.add(visit.visitor)  # they have just signed in, and are joined only at the end of this request
    enrolled = {row.experiment_id: row for row in _enrolments(keys, experiments)}

    own_visit = visit if visit and visit.person == person else None
    assignments = {}
    for active in experiments:
        assignments[active] = _assign(active, person, enrolled.get(active.experiment.pk), own_visit)
    if own_visit and not own_visit.customer:
        not_enrolled = [active for active in experiments if assignments[active].is_new]
        assignments.update(_inherited_assignments(person, not_enrolled, own_visit))
    return assignments


def _inherited_assignments(
    person: str, experiments: Iterable[ActiveExperiment], visit: Visit
) -> dict[ActiveExperiment, Assignment]:
    """Returns the arms that this browser was shown before a sign-out or the end of a session."""
    arms = remembered_arms(visit)
    assignments = {}
    for active in experiments:
        arm = arms.get(active.experiment.pk)
        if arm is not None and arm < len(active.arms):
            enrolment = Enrolment(experiment_id=active.experiment.pk, person=person, arm=arm)
            assignments[active] = Assignment(active, enrolment, visit, is_inherited=True)
    return assignments


def assignments_in(active: ActiveExperiment, people: Sequence[str]) -> dict[str, Assignment]:
    """Returns the assignments of a batch of people in one test."""
    enrolled = {row.person: row for row in _enrolments(people, [active])}
    assignments = {}
    for person in people:
        if _takes_part(person, None):
            assignments[person] = _assign(active, person, enrolled.get(person))
    return assignments


def _takes_part(person: str, visit: Visit | None) -> bool:
    """Whether a person may be enrolled. Bots and those who do not consent come with an empty key."""
    return bool(person) and config_cache.preferences().tracking_on and not is_staff(person, visit)


def _enrolments(people: Collection[str], experiments: Iterable[ActiveExperiment]) -> list[Enrolment]:
    """Returns stored enrolments with the earliest last, so that it wins when they are put in a dict.

    If the table cannot be read there are none, and the hash still gives nearly everyone their own arm.
    """
    with log_errors("read enrolments"), db_timeout():
        rows = Enrolment.objects.filter(
            person__in=people, experiment__in=[one.experiment for one in experiments]
        )
        return sorted(rows, key=_enrolment_order, reverse=True)
    return []


def _assign(
    active: ActiveExperiment, person: str, enrolled: Enrolment | None, visit: Visit | None = None
) -> Assignment:
    if enrolled is None:
        arm = 0 if active.experiment.is_interleaved else active.draw(person)
        as_guest = person.startswith(VISITOR_PREFIX)
        enrolled = Enrolment(experiment_id=active.experiment.pk, person=person, arm=arm, as_guest=as_guest)
    return Assignment(active, enrolled, visit)


def new_enrolments(assignments: Iterable[Assignment]) -> list[Enrolment]:
    """An outbox note: returns the newcomers' rows, and has each browser remember its arms.

    A guest who has joined an account since must not come back as a second person.
    """
    rows = []
    for assignment in assignments:
        if assignment.visit:
            remember_arm(assignment.visit, assignment.enrolment.experiment_id, assignment.enrolment.arm)
        if assignment.is_new:
            rows.append(assignment.enrolment)
    if any(row.as_guest for row in rows):
        with db_timeout():
            follow_links(rows)
    return rows


def enrol(assignments: Iterable[Assignment]) -> None:
    """Saves many newcomers' enrolments, outside a request."""
    Enrolment.objects.bulk_create(new_enrolments(assignments), batch_size=1000, ignore_conflicts=True)


def note_fallback(enrolment: Enrolment) -> list[Enrolment]:
    """An outbox note: this person got a fallback, since their arm's model did not answer."""
    enrolment.met_fallback = True  # the row may still be on its way
    with db_timeout():
        stored = Enrolment.objects.filter(person=enrolment.person, experiment=enrolment.experiment_id)
        stored.update(met_fallback=True)
    return []


def join_enrolments(visitor: str, customer: str, **signal: Any) -> None:
    """Moves a guest's enrolments to their account, so that they count once.

    Where the account is enrolled too, the earlier enrolment stands. Its arm was drawn before the person
    had seen anything, so the rule favours no arm.
    """
    for row in Enrolment.objects.filter(person=visitor):
        other = Enrolment.objects.filter(person=customer, experiment=row.experiment_id).first()
        if other:
            row, later = sorted([row, other], key=_enrolment_order)
            row.crossed |= later.crossed or later.arm != row.arm
            row.met_fallback |= later.met_fallback
            later.delete()
        row.person = customer
        row.save(update_fields=["person", "crossed", "met_fallback"])


def _enrolment_order(enrolment: Enrolment) -> tuple:
    return enrolment.time, enrolment.pk
