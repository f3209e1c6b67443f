"""Synthetic rows for tests that began ten days ago."""

from datetime import timedelta

from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.experiments.figures import Report
from recommender.experiments.reports import refresh
from recommender.experiments.verdicts import verdict
from recommender.models import Enrolment, Event, Experiment


def day(number):
    return timezone.now() + timedelta(days=number - 10)


def backdated(experiment, **fields):
    Experiment.objects.filter(pk=experiment.pk).update(starts=day(0.001), **fields)
    return Experiment.objects.get(pk=experiment.pk)


def line(person, when, price=10, **fields):
    fields = {"product": "1", "order": f"{person}-{when}", "currency": "GBP", **fields}
    return Event(person=person, kind=Kind.PURCHASE, time=day(when), price=price, **fields)


def enrol(experiment, *sizes, **fields):
    """Person "1-7" is the eighth of arm 1. They arrive over the first eight days."""
    Enrolment.objects.bulk_create(
        Enrolment(experiment=experiment, person=f"{arm}-{n}", arm=arm, time=day(0.5 + n % 8), **fields)
        for arm, size in enumerate(sizes)
        for n in range(size)
    )


def sell(*buyers, when=9):
    Event.objects.bulk_create(
        line(f"{arm}-{n}", when) for arm, count in enumerate(buyers) for n in range(count)
    )


def report(experiment):
    return Report.from_json(refresh(experiment).figures)


def judged(experiment):
    return verdict(experiment, list(experiment.arms.all()), report(experiment))
