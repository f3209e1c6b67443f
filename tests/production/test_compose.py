"""docker-compose.yml with no Docker: Compose reads it, and its commands run as plain processes."""

import json
import os
import re
import shutil
import subprocess
from secrets import token_hex

import psycopg
import pytest
from redis import Redis

from tests.conftest import unavailable
from tests.production.services import ROOT, Machines, free_port, new_database
from tests.production.shop import Visitor, list_sources
from tests.waiting import eventually

pytestmark = pytest.mark.production

SECRETS = {"SECRET_KEY": token_hex(25), "POSTGRES_PASSWORD": token_hex(8)}


def read_config(environment):
    if not (compose := shutil.which("docker-compose")):
        unavailable("docker-compose on the PATH")
    command = [compose, "--env-file", os.devnull, "config", "--format=json"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.fixture
def services():
    result = read_config(SECRETS)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_the_file_keeps_its_services_private(services):
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["setup"]
    assert {service["user"] for service in services.values()} == {"shop", "postgres", "redis"}


@pytest.mark.parametrize("secret", SECRETS)
def test_the_file_has_no_default_for_a_secret(secret):
    result = read_config(SECRETS | {secret: ""})

    assert result.returncode
    assert f"Put {secret} in .env" in result.stderr


def delete_keys(url, prefix):
    with Redis.from_url(url) as redis:
        for key in redis.scan_iter(f"{prefix}*"):
            redis.delete(key)


def test_its_commands_make_a_working_shop(services, stack, tmp_path, server_url):
    machines, port, prefix = Machines(stack, tmp_path), free_port(), f"ops-{token_hex(4)}:"
    database = stack.enter_context(new_database(server_url))
    machines.environment = {
        "DJANGO_SETTINGS_MODULE": "tests.production.site.demo_settings",
        "SECRET_KEY": SECRETS["SECRET_KEY"],
        "DATABASE_URL": database,
        "KEY_PREFIX": prefix,
    }
    if url := os.environ.get("REDIS_URL"):
        machines.environment["REDIS_URL"] = url
        stack.callback(delete_keys, url, prefix)
    else:
        machines.start_redis(*services["redis"]["command"])

    def start(name, *more, check=False, **options):
        service, home = services[name], str(tmp_path / name)
        command = service["healthcheck"]["test"][1:] if check else service["command"]
        local = [
            re.sub(r"[\d.]+:8000", f"127.0.0.1:{port}", word.replace("/home/shop", home)) for word in command
        ]
        return machines.start(*local, *more, SHOP_DEMO_HOME=home, **options)

    start("setup", "--small").succeeds()
    web = start("web", port=port)
    start("worker")
    start("beat")
    web.ready()

    with psycopg.connect(database, autocommit=True) as tables:
        eventually(
            lambda: tables.execute("SELECT 1 FROM recommender_bookmark WHERE name = 'tick'").fetchone()
        )
        for health in [start(name, check=True) for name in ("web", "worker", "beat")]:
            health.succeeds()
        visitor = Visitor(f"http://127.0.0.1:{port}")
        (now,) = tables.execute("SELECT now()").fetchone()

        def has_list_from_a_model():
            pages = tables.execute("SELECT layout FROM recommender_servedpage WHERE time > %s", [now])
            return any(algorithm == "auto" for algorithm, _ in list_sources(row[0] for row in pages))

        eventually(lambda: visitor.widgets("/") and has_list_from_a_model(), 30)
