"""Times every interface on three shops and two databases, beside a hand-wired peer and a floor.

Each shop is the demo shop in a folder of its own under --work, where it is kept with its figures, so that
one part can be run again. Generating, importing and training the large shop takes most of the time.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import gettempdir

import psycopg

from benchmarks.speed.shop import SHOPS, Shop
from benchmarks.speed.timing import Figures

PARTS = ("set-up", "training", "lists", "pages", "interfaces", "jobs", "admin", "workers", "load", "imports")
DEFAULT_SHOPS = ("giftware", "regulars", "wide")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--giftware", type=Path, help="a folder with products.csv.gz and events.csv.gz")
    parser.add_argument("--postgres", metavar="URL", help="a server on which databases may be made")
    parser.add_argument("--redis", metavar="URL", default="", help="the cache, where the API counts requests")
    parser.add_argument("--no-sqlite", action="store_true")
    parser.add_argument("--work", type=Path, default=Path(gettempdir(), "recommender-speed"))
    parser.add_argument("--shops", nargs="+", choices=SHOPS, default=DEFAULT_SHOPS)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; it leaves out all waits")
    options = parser.parse_args()
    os.environ["SPEED_CPU_TIME"] = "1" if options.cpu_time else ""
    if "giftware" in options.shops and not options.giftware:
        parser.error("Give --giftware, or leave it out of --shops.")
    databases = ["sqlite"] * (not options.no_sqlite) + ["postgresql"] * bool(options.postgres)
    columns = {}
    for name, database in product(options.shops, databases):
        home = options.work / f"{name}-{database}"
        home.mkdir(parents=True, exist_ok=True)
        url = _database(options.postgres, name) if database == "postgresql" else ""
        shop = Shop(name, home, url, options.redis, options.giftware)
        columns[f"{name}, {database}"] = _measure(shop, options.parts)
    _print(columns)


def _database(server: str, shop: str) -> str:
    name = f"recommender_speed_{shop}"
    with psycopg.connect(server, autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
            connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


def _measure(shop: Shop, parts: list[str]) -> Figures:
    path = shop.home / "figures.json"
    figures = json.loads(path.read_text()) if path.exists() else {}
    for part in parts:
        print(f"{shop.home.name}: {part}", file=sys.stderr)
        if part == "set-up":
            figures[part] = figures.get(part) or shop.fill()
        elif part == "training":
            figures[part] = shop.train()
        else:
            command = [sys.executable, "-m", "benchmarks.speed.part", part]
            # One thread for the linear algebra of both contenders, as in a web worker.
            environment = os.environ | shop.environment | {"OPENBLAS_NUM_THREADS": "1"}
            figures[part] = json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])
        path.write_text(json.dumps(figures, indent=1))
    return {name: value for part in PARTS for name, value in figures.get(part, {}).items()}


def _print(columns: dict[str, Figures]) -> None:
    def cell(value: float | None) -> str:
        if value is None:
            return ""
        return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.2f}"

    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in dict.fromkeys(name for figures in columns.values() for name in figures):
        print(f"| {row} | {' | '.join(cell(figures.get(row)) for figures in columns.values())} |")


main()
