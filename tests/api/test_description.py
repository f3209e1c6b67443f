"""The API against its OpenAPI file, on loopback. FUZZ_EXAMPLES and FUZZ_SEED make a longer or another run."""

import os
import subprocess
import sys

import yaml
from django.urls import get_resolver

from recommender.schedule import processes

PERMISSIONS = ("act_for_customers", "add_run", "view_run", "view_salestotal")

# A well-formed request may still name an unknown product, or a time that is long past.
CONFIG = """
[checks]
positive_data_acceptance.expected-statuses = ["2xx", "403", "404", "422"]
[dictionaries.products]
values = ["tea-1", "bike-2"]
[dictionaries.placements]
values = ["for-you", "similar", "cart", "trending", "recently-viewed"]
[parameters]
"path.placement" = { dictionary = "placements", probability = 0.8 }
"body.product" = { dictionary = "products", probability = 0.8 }
"body.events[*].product" = { dictionary = "products", probability = 0.8 }
# No schema can say which attributes a shop has, and `where` gets a 400 for any other.
[[operations]]
include-path = "/lists/{placement}/"
checks.positive_data_acceptance.expected-statuses = ["2xx", "400", "403", "404", "422"]
"""


def test_every_endpoint_is_described(api):
    described = yaml.safe_load(api().get("openapi.yaml").content)["paths"]
    routes = [str(route.pattern) for route in get_resolver("recommender.api.urls").url_patterns]

    assert [path.split("{")[0] for path in described] == ["/" + route.split("<")[0] for route in routes[:-2]]


def test_the_api_keeps_to_its_description(live_server, new_server, history, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "spawn", lambda run: None)
    settings.RECOMMENDER_RATES = {"address": None}
    root, key = f"{live_server.url}/recommender/api/v1", new_server("all", *PERMISSIONS).token
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    examples = os.environ.get("FUZZ_EXAMPLES")
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{root}/openapi.yaml", f"--url={root}"),
        f"--header=Authorization: Bearer {key}",
        f"--max-examples={examples or 8}",
        f"--seed={os.environ.get('FUZZ_SEED', 1)}",
        f"--phases=examples,fuzzing{',coverage,stateful' if examples else ''}",
        *("--checks=all", "--generation-database=none", "--suppress-health-check=all"),
    ]

    assert subprocess.run(command, cwd=tmp_path).returncode == 0
