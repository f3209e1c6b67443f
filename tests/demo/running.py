"""The demo has settings of its own, so the tests run it as its users do: in a process, with its own home."""

import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


@dataclass
class Demo:
    home: Path
    output: str = ""  # of the latest `demo` command

    @property
    def environment(self):
        foreign = ("DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE", "SECRET_KEY")
        kept = {name: value for name, value in os.environ.items() if name not in foreign}
        return kept | {"SHOP_DEMO_HOME": str(self.home), "PYTHONUTF8": "1"}

    @property
    def url(self):
        return re.search(r"Shop: +(\S+)/", self.output)[1]

    @property
    def passwords(self):
        return dict(re.findall(r"^  (\S+) +([0-9a-f]{16})  ", self.output, re.MULTILINE))

    def manage(self, *words):
        return subprocess.run(
            [*MANAGE, *map(str, words)], env=self.environment, capture_output=True, encoding="utf-8"
        )

    def simulate(self, *options):
        """`demo_simulate` with seeded visitor ids and salts, so that arms are the same every time."""
        program = (
            "import random, secrets; from django.core.management import call_command\n"
            "secrets.token_bytes = random.Random(0).randbytes\n"
            f"call_command('demo_simulate', *{list(map(str, options))})"
        )
        return self.manage("shell", "--no-imports", "--command", program)

    @contextmanager
    def serving(self, *options):
        command, log = [*MANAGE, "demo", "--port", "0", *map(str, options)], self.home / "log"
        with (
            log.open("w") as errors,
            subprocess.Popen(
                command, env=self.environment, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8"
            ) as server,
        ):
            try:
                self.output = ""
                while "Ctrl+C" not in self.output:
                    line = server.stdout.readline()
                    assert line, log.read_text()
                    self.output += line
                yield self
            finally:
                server.terminate()
        assert "Traceback" not in log.read_text(), log.read_text()

    def rows(self, query, *values):
        with closing(sqlite3.connect(self.home / "shop.sqlite3", timeout=30)) as database, database:
            return database.execute(query, values).fetchall()

    def value(self, query, *values):
        return self.rows(query, *values)[0][0]

    def count(self, table):
        return self.value(f"select count(*) from {table}")

    def copy(self, home):
        with (
            closing(sqlite3.connect(self.home / "shop.sqlite3")) as source,
            closing(sqlite3.connect(home / "shop.sqlite3")) as target,
        ):
            source.backup(target)
        return Demo(home)
