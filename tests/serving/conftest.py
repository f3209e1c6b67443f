"""Fixtures that the tests of several stages share."""

import pytest


@pytest.fixture(params=["an empty shop", "before training", "trained"])
def any_stage(request):
    request.getfixturevalue(
        {"an empty shop": "products", "before training": "history"}.get(request.param, "trained")
    )
