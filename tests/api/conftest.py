from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client

ROOT = "/recommender/api/v1/"


class Api:
    """A client with no cookies, which CSRF checks apply to."""

    def __init__(self, token=None, visitor=None):
        self.token, self.visitor = token, visitor

    def call(self, method, path, data=None, headers=None, **extra):
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        if method != "get":
            extra.setdefault("content_type", "application/json")
        return getattr(Client(enforce_csrf_checks=True), method)(ROOT + path, data, headers=headers, **extra)

    def get(self, path, headers=None, **query):
        return self.call("get", path, query, headers)

    def post(self, path, headers=None, **body):
        return self.call("post", path, body, headers)

    def view(self, sku="tea-1", headers=None, **fields):
        return self.post("events/", headers, **{"kind": "view", "product": sku} | fields)

    def skus(self, placement, **query):
        return [one["product"] for one in self.get(f"lists/{placement}/", **query).json()["recommendations"]]


@pytest.fixture
def api():
    return Api


@pytest.fixture
def new_guest(products):
    return lambda: Api(**Api().post("visitors/").json())


@pytest.fixture
def guest(new_guest):
    return new_guest()


@pytest.fixture
def new_server(products, django_user_model):
    def make(name, *permissions):
        django_user_model.objects.create_user(name)
        return Api(call_command("recommender_api_key", name, grant=permissions, stdout=StringIO()))

    return make


@pytest.fixture
def server(new_server):
    return new_server("storefront", "act_for_customers")


@pytest.fixture
def app_of(server):
    return lambda customer: Api(server.post("tokens/", customer=customer).json()["token"])
