"""Deletes a user while our own database is down. It runs in a process of its own, with a router."""

import shutil

import django
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command
from django.db import connections


def delete_during_an_outage():
    from django.contrib.auth.models import User

    from recommender.models import Event
    from recommender.privacy import prune

    users = [User.objects.create_user(name) for name in ("ann", "bob", "cy")]
    for user in users:
        Event.objects.create(person=f"user:{user.pk}", product="1", kind=0)
    users[0].delete()
    assert (Event.objects.count(), prune()["people"]) == (2, 0)

    ours = connections["ours"]
    path = ours.settings_dict["NAME"]
    ours.close()
    ours.settings_dict["NAME"] = path.parent / "no-such-folder" / path.name
    users[1].delete()
    ours.settings_dict["NAME"] = path
    cache.clear()
    shutil.rmtree(settings.RECOMMENDER_CACHE_DIR, ignore_errors=True)

    assert (Event.objects.count(), prune()["people"]) == (2, 1)
    assert Event.objects.get().person == f"user:{users[2].pk}"


if __name__ == "__main__":
    django.setup()
    for alias in ("default", "ours"):
        call_command("migrate", database=alias, run_syncdb=True, verbosity=0)
    delete_during_an_outage()
