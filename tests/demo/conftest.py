import pytest

from tests.demo.running import Demo


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("demo")).serving("--small") as running:
        yield running


@pytest.fixture
def page(demo, new_page):
    return new_page(base_url=demo.url)
