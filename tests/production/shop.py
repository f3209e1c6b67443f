"""A trained shop on PostgreSQL, behind `gunicorn --preload`. The load run uses it too, without Django."""

import re
from collections import Counter
from contextlib import contextmanager

import psycopg
import requests

from recommender.core.packing import unpack
from tests.production.services import Machines, free_port, new_database
from tests.waiting import eventually

RANGES = "tea", "garden", "bike", "paint"
DRILL = '{% recommendations "drill" inline=True %}'


def shown(html):
    return re.findall(r'<a [^>]*href="/products/([^/]+)/', html)


def list_sources(layouts):
    """Counts the lists of these packed `ServedPage.layout` values, by algorithm and fallback."""
    sources = Counter()
    for layout in layouts:
        sources.update((algorithm, fallback) for _, algorithm, fallback, _ in unpack(layout))
    return sources


class Visitor(requests.Session):
    """Any answer but a success is an error."""

    def __init__(self, address):
        super().__init__()
        self.address, self.trust_env, self.headers["User-Agent"] = (
            address,
            False,
            "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
        )

    def request(self, method, url, **options):
        response = super().request(method, self.address + url, **{"timeout": 25, **options})
        response.raise_for_status()
        return response

    def widgets(self, path, page=None):
        """Opens a page and has its placeholders filled. Returns the SKUs in each."""
        signed = re.findall(r'data-recommender-widget="([^"]+)"', self.get(path, params={"page": page}).text)
        body = {"widgets": signed, "path": path, "arrived": True}
        return list(map(shown, self.post("/recommender/widgets/", json=body).json()["widgets"]))

    def ranges(self, path="/"):
        """Those of the products in one list of the drill."""
        skus = shown(self.get(path, params={"page": DRILL}).text)
        assert len(skus) == 8
        return {sku.partition("-")[0] for sku in skus}


class Shop(Machines):
    def __init__(self, stack, folder, server_url, *, own_database=False):
        super().__init__(stack, folder)
        self.shop_url = self.our_url = stack.enter_context(new_database(server_url))
        self.environment = {
            "DJANGO_SETTINGS_MODULE": "tests.production.site.settings",
            "DATABASE_URL": self.shop_url,
            "DRILL": str(folder),
        }
        if own_database:
            self.our_url = self.environment["OUR_DATABASE_URL"] = stack.enter_context(
                new_database(server_url)
            )
        (folder / "range").write_text("tea")
        (folder / "fits").touch()
        self.start("python", "-m", "tests.production.site.set_up").succeeds()

    def start_web(self, *options, **environment):
        port, application = free_port(), "django.core.wsgi:get_wsgi_application()"
        options = "--preload", "--workers=2", "--no-control-socket", f"--bind=127.0.0.1:{port}", *options
        return self.start("gunicorn", application, *options, port=port, **environment).ready()

    def celery(self, *arguments, **environment):
        return self.start("celery", "--app=tests.production.site.celery", *arguments, **environment)

    def start_worker(self, **environment):
        options = "--concurrency=2", "--prefetch-multiplier=1", "--without-mingle", "--queues=celery,training"
        return self.celery("worker", "--pool=prefork", "--loglevel=INFO", *options, **environment)

    def manage(self, *arguments):
        return self.start("python", "-m", "django", *arguments)

    def use_replica(self):
        """Processes started from now on read from a copy of the database that never catches up."""
        self.environment["REPLICA_URL"] = self.stack.enter_context(new_database(self.shop_url, copy=True))

    def use_pgbouncer(self):
        """Processes started from now on connect through PgBouncer, in transaction mode."""
        self.environment["DATABASE_URL"] = self.start_pgbouncer(self.shop_url)

    def start_trainer_without_room(self):
        """A limit on the size of its files stands in for a full disk."""
        program = (
            "import resource, django; django.setup();"
            "from recommender.training.runs import execute;"
            "from recommender.training.plans import plan, configs_of;"
            "resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150));"
            "execute(plan(configs_of('drill')))"
        )
        return self.start("python", "-c", program)

    def visitor(self, web=None):
        return Visitor(f"http://127.0.0.1:{(web or self.web).port}")

    def sql(self, statement, *parameters):
        """The first column of the result."""
        with psycopg.connect(self.our_url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return [row[0] for row in cursor] if cursor.description else []

    def count(self, table, where="true", *parameters):
        return self.sql(f"SELECT count(*) FROM recommender_{table} WHERE {where}", *parameters)[0]

    def list_sources(self):
        """How many of the recorded lists had each algorithm and fallback."""
        return list_sources(self.sql("SELECT layout FROM recommender_servedpage"))

    def our_tables(self):
        return self.sql("SELECT tablename FROM pg_tables WHERE tablename LIKE 'recommender%'")

    @contextmanager
    def tables_locked(self):
        with psycopg.connect(self.our_url) as connection:
            for table in self.our_tables():
                connection.execute(f"LOCK TABLE {table}")
            yield

    @contextmanager
    def tables_missing(self):
        self.sql("CREATE SCHEMA IF NOT EXISTS away")
        for table in (tables := self.our_tables()):
            self.sql(f"ALTER TABLE {table} SET SCHEMA away")
        try:
            yield
        finally:
            for table in tables:
                self.sql(f"ALTER TABLE away.{table} SET SCHEMA public")

    @contextmanager
    def drill(self, name):
        """The drill is "slow" to score, or will "hold" its training."""
        (self.folder / name).touch()
        try:
            yield
        finally:
            (self.folder / name).unlink()

    def fits(self):
        """The process of each time that the drill began to train."""
        return list(map(int, (self.folder / "fits").read_text().split()))

    def start_training(self, *algorithms):
        return self.visitor().post("/train/", data={"algorithm": algorithms}).json()["run"]

    def run(self, pk):
        return self.visitor().get(f"/runs/{pk}/").json()

    def ended(self, pk):
        eventually(lambda: self.run(pk)["status"] in ("succeeded", "failed"))
        return self.run(pk)

    def publish(self, name):
        """Has a worker train a drill that recommends this range."""
        (self.folder / "range").write_text(name)
        assert self.ended(self.start_training("drill"))["versions"] == {"drill": "published"}

    def serves(self, name):
        eventually(lambda: all(self.visitor().ranges() == {name} for _ in range(8)), 30)
