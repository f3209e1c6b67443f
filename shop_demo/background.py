"""What goes on beside the demo's server, in place of cron."""

import subprocess
import sys
from threading import Thread
from time import sleep

from django.conf import settings

from recommender.models import Comparison
from recommender.schedule import start_comparison

_COMPARED = ["auto", "trending", "buy-again", "item-cf", "content", "weighted-hybrid", "clickstream"]


def start() -> None:
    """A comparison takes as long as the whole set-up, so the shop does not wait for it."""
    if not Comparison.objects.exists():
        start_comparison(_COMPARED)
    Thread(target=_keep_schedule, daemon=True).start()


def _keep_schedule() -> None:
    while True:
        subprocess.run([sys.executable, settings.BASE_DIR / "manage.py", "recommender_tick"], check=False)
        sleep(60)
