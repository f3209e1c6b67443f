from django.contrib.auth.models import User

from recommender import privacy
from recommender.models import Event
from recommender.serving import recommend


def test_signing_in_does_not_bring_an_objecting_guests_history_into_use(client, products):
    client.get("/products/tea-1/")
    guest = Event.objects.get().person
    privacy.set_objection(guest, True)

    client.get("/login/ann/")

    ann = User.objects.get(username="ann")
    assert recommend("recently-viewed", customer=ann) == []
    privacy.forget(ann)
    assert not Event.objects.exists()
