from tests.oscar_shop.conftest import shelf  # noqa: F401
