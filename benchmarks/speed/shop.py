"""Fills and trains a shop through its commands, and times them."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from benchmarks.speed.timing import Figures

GENERATED = {"medium": 1_000_000, "large": 10_000_000}  # events
SHOPS = ("demo", "giftware", *GENERATED)


@dataclass(frozen=True)
class Shop:
    name: str
    home: Path
    database_url: str
    redis_url: str
    giftware: Path | None

    @property
    def environment(self) -> dict[str, str]:
        return {
            "DJANGO_SETTINGS_MODULE": "benchmarks.speed.settings",
            "SHOP_DEMO_HOME": str(self.home),
            "DATABASE_URL": self.database_url,
            "REDIS_URL": self.redis_url,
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
                words = map(str, (GENERATED[self.name], products, events))
                subprocess.run([sys.executable, "-m", "benchmarks.speed.generated", *words], check=True)
        else:
            products, events = self.giftware / "products.csv.gz", self.giftware / "events.csv.gz"
        self._manage("migrate")
        self._manage("demo_load_products", products)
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
