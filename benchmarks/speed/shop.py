"""Fills and trains a shop through its commands, and times them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from benchmarks.speed.timing import Figures


@dataclass(frozen=True)
class Size:
    """Of a generated shop."""

    products: int
    customers: int
    has_regulars: bool = False  # a median of 400 events a customer, instead of a mean of ten
    has_uuid_keys: bool = False


GENERATED = {
    "regulars": Size(70_000, 800, has_regulars=True, has_uuid_keys=True),
    "wide": Size(200_000, 50_000),
    "medium": Size(20_000, 100_000),
    "large": Size(200_000, 1_000_000),
}
SHOPS = ("demo", "giftware", *GENERATED)


@dataclass(frozen=True)
class Shop:
    name: str
    home: Path
    database_url: str
    redis_url: str
    giftware: Path | None

    @property
    def has_uuid_keys(self) -> bool:
        return self.name in GENERATED and GENERATED[self.name].has_uuid_keys

    @property
    def environment(self) -> dict[str, str]:
        return {
            "DJANGO_SETTINGS_MODULE": "benchmarks.speed.settings",
            "SHOP_DEMO_HOME": str(self.home),
            "DATABASE_URL": self.database_url,
            "REDIS_URL": self.redis_url,
            "SPEED_UUID_KEYS": "1" if self.has_uuid_keys else "",
        }

    def fill(self) -> Figures:
        if self.name == "demo":
            return {"`demo` until it could serve, s": self._manage("demo", "--no-serve")[0]}
        if self.name in GENERATED:
            products, events = (
                self.home.parent / f"{self.name}-{name}.csv" for name in ("products", "events")
            )
            if not events.exists():
                # In a process of its own, or its memory would count in the peak of all that we start later.
                words = map(str, (self.name, products, events))
                subprocess.run([sys.executable, "-m", "benchmarks.speed.generated", *words], check=True)
        else:
            products, events = self.giftware / "products.csv.gz", self.giftware / "events.csv.gz"
        self._manage("migrate", "--run-syncdb")
        self._manage("load_uuid_products" if self.has_uuid_keys else "demo_load_products", products)
        seconds, megabytes = self._manage("recommender_import", events)
        return {"import, s": seconds, "import, peak MB": megabytes}

    def train(self) -> Figures:
        seconds, megabytes = self._manage("recommender_train")
        return {"training, s": seconds, "training, peak MB": megabytes}

    def _manage(self, *words: object) -> tuple[float, float]:
        """Its seconds and its peak memory."""
        command, started = [sys.executable, "-m", "django", *map(str, words)], perf_counter()
        process = subprocess.Popen(command, env=os.environ | self.environment, stdout=sys.stderr)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, command)
        return perf_counter() - started, usage.ru_maxrss / 1024
