import os
import shutil
from contextlib import ExitStack

import pytest

from tests.conftest import unavailable
from tests.production.shop import Shop


@pytest.fixture(scope="session")
def server_url():
    url = os.environ.get("DATABASE_URL", "")
    if not url.startswith("postgres") or not shutil.which("redis-server"):
        unavailable("PostgreSQL in DATABASE_URL, and redis-server on the PATH")
    return url


@pytest.fixture(scope="module")
def shop(server_url, tmp_path_factory):
    with ExitStack() as stack:
        shop = Shop(stack, tmp_path_factory.mktemp("shop"), server_url)
        shop.redis = shop.start_redis()
        shop.worker = shop.start_worker()
        shop.web = shop.start_web()
        yield shop


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack
