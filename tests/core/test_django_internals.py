import pytest
from django.db import DatabaseError, connection, router, transaction
from django.db.utils import ConnectionHandler
from django.http import HttpResponse
from django.template import Context, Template
from django.views.decorators.cache import cache_page
from rest_framework.request import Request

from recommender.core.django_internals import (
    VaryOn,
    compile_query,
    django_request,
    driver_connection,
    driver_cursor,
    enclosing_fragment_caches,
    is_filterable_model_queryset,
    is_in_atomic_block,
    is_in_memory,
    is_in_transaction,
    is_mariadb,
    is_waiting_for_commit,
    keep_out_of_page_cache,
    prepend_database_router,
    url_arguments,
    without_slice,
)
from recommender.models import Placement
from tests.shop.models import Product


def test_fragment_caches_are_found_with_what_they_vary_on():
    found = []
    shop = {"name": "Fern"}
    context = Context({"shop": shop, "probe": lambda: found.append(list(enclosing_fragment_caches()))})
    source = """{% load cache %}{{ probe }}
    {% cache 1 outer %}{% cache 1 inner shop.name 1.5 missing.pk %}{{ probe }}{% endcache %}{% endcache %}"""

    Template(source).render(context)

    assert found == [[], [[VaryOn("Fern", shop, "name"), VaryOn(1.5), VaryOn("")], []]]


def test_a_prepended_router_is_asked_before_the_shops(settings):
    class First:
        def db_for_read(self, model, **hints):
            return "first"

    settings.DATABASE_ROUTERS = ["tests.production.site.routers.ReplicaRouter"]
    assert router.db_for_read(Product) == "replica"

    prepend_database_router(First())

    assert (router.db_for_read(Product), router.db_for_write(Product)) == ("first", "default")


def test_a_tests_own_transaction_does_not_count(db):
    assert connection.in_atomic_block
    assert not is_in_transaction(connection)
    with transaction.atomic():
        assert is_in_transaction(connection)


def test_a_commit_hook_waits_until_it_is_rolled_back(db):
    def hook():
        pass

    with transaction.atomic():
        transaction.on_commit(hook)
        assert is_waiting_for_commit(connection, hook)
        transaction.set_rollback(True)

    assert not is_waiting_for_commit(connection, hook)


def test_rest_frameworks_request_is_unwrapped(rf):
    request = rf.get("/")

    assert django_request(Request(request)) is django_request(request) is request


def test_a_response_is_kept_out_of_the_page_cache(rf):
    calls = []

    @cache_page(60)
    def view(request):
        calls.append(request.path)
        if request.path == "/personal/":
            keep_out_of_page_cache(request)
        return HttpResponse()

    for path in ["/shared/", "/personal/"] * 2:
        view(rf.get(path))

    assert calls == ["/shared/", "/personal/", "/personal/"]


def test_only_a_plain_queryset_is_filterable():
    products = Product.objects.select_related("parent")
    others = products[:3], products.values("sku"), products.union(products)

    assert is_filterable_model_queryset(products)
    assert not any(map(is_filterable_model_queryset, others))


def test_a_slice_can_be_taken_off_a_queryset(products):
    sliced = Product.objects.order_by("sku")[2:5]

    assert without_slice(sliced).filter(sku="tea-0").exists()
    assert len(sliced) == 3


def test_a_urls_arguments_are_found_by_its_name():
    assert url_arguments("product") == ("slug",)
    assert url_arguments("admin:auth_user_change") == ("object_id",)
    assert url_arguments("auth_user_change") is None


def test_a_compiled_query_runs_on_a_cursor(db):
    queryset = Placement.objects.filter(slug="cart").values_list("slug", "count")

    with connection.cursor() as cursor:
        cursor.execute(*compile_query(queryset, connection))

        assert list(cursor.fetchall()) == [("cart", 10)]


def test_mariadb_is_told_from_other_databases(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT sqlite_version()" if connection.vendor == "sqlite" else "SELECT version()")
        (version,) = cursor.fetchone()

    assert is_mariadb(connection) == ("MariaDB" in version)


def test_an_atomic_block_is_seen(transactional_db):
    assert not is_in_atomic_block(connection)
    with transaction.atomic():
        assert is_in_atomic_block(connection)


def test_a_database_in_memory_is_told_from_a_file():
    def sqlite(name):
        return ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": name}})[
            "default"
        ]

    assert is_in_memory(sqlite(":memory:"))
    assert not is_in_memory(sqlite("shop.sqlite3"))
    assert driver_connection(sqlite(":memory:")) is None


def test_the_drivers_cursor_is_not_counted_and_raises_djangos_errors(
    transactional_db, django_assert_num_queries
):
    with django_assert_num_queries(0), driver_cursor(connection) as cursor:
        cursor.execute("SELECT 1")
        assert cursor.fetchone() == (1,)

    with pytest.raises(DatabaseError), driver_cursor(connection) as cursor:
        cursor.execute("SELECT * FROM no_such_table")
