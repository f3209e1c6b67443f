"""The real stack under wrk, on loopback: gunicorn's two workers and wrk share the machine's cores."""

import re
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import urlopen

from django.conf import settings

from benchmarks.speed.lists import check_that_auto_served
from benchmarks.speed.timing import Figures
from benchmarks.speed.traffic import PAGES, page_views
from recommender.identity.visitors import VISITOR_PREFIX

_BROWSERS = 4
_ROUNDS = 4
_SECONDS = 2  # of a round
_MAX_WARM_UPS = 40
_VIEWS = 4000  # more than a round gets through, so that the traffic never repeats itself
_SCRIPT = Path(__file__).with_name("browser.lua")


def with_wrk() -> Figures:
    """The contenders take turns, and so share any noise. Each has workers of its own."""
    warm_up, *rounds = _write_traffic(1 + _ROUNDS)
    rates = dict.fromkeys(PAGES, 0.0)
    with ExitStack() as servers:
        urls = {name: servers.enter_context(_server()) for name in PAGES}
        for name, address in PAGES.items():
            _warm_up(urls[name], address, warm_up)
        for views in rounds:
            for name, address in PAGES.items():
                rates[name] += _pages_a_second(urls[name], address, views, _SECONDS) / _ROUNDS
    check_that_auto_served(VISITOR_PREFIX)
    figures = {f"wrk: {name}, pages a second": rate for name, rate in rates.items()}
    for name in ("ours", "ours inline"):
        figures[f"wrk: {name}, speed against the peer"] = rates[name] / rates["peer"]
    return figures


def _write_traffic(file_count: int) -> list[Path]:
    """Returns files in which each line is a page view."""
    lines = [f"{view.product} {view.cookie}\n" for view in page_views(file_count * _VIEWS)]
    files = []
    for number in range(file_count):
        files.append(Path(settings.DEMO_HOME, f"views-{number}.txt"))
        files[-1].write_text("".join(lines[number::file_count]))
    return files


@contextmanager
def _server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--bind=fd://{listener.fileno()}", "--workers=2", "--preload", "--log-level=warning"
        command = [sys.executable, "-m", "gunicorn", *options, "shop_demo.wsgi"]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            urlopen(f"{url}/contenders/floor/?customer=benchmark:floor", timeout=60).close()
            yield url
        finally:
            server.terminate()
            server.wait()


def _warm_up(url: str, address: str, views: Path) -> None:
    """Sends traffic until the rate has stopped rising, as it does once both workers have their model."""
    previous = 0.0
    for _ in range(_MAX_WARM_UPS):
        rate = _pages_a_second(url, address, views, 1)
        if 0 < rate < 1.2 * previous:
            return
        previous = rate
    raise RuntimeError(f"The rate of {address} does not settle.")


def _pages_a_second(url: str, address: str, views: Path, seconds: int) -> float:
    options = [f"-t{_BROWSERS}", f"-c{_BROWSERS}", f"-d{seconds}s", "--timeout", "10s", "-s", _SCRIPT]
    report = subprocess.check_output(["wrk", *options, url, "--", address, views, str(_BROWSERS)], text=True)
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return int(re.search(r"Pages with cards: (\d+)", report)[1]) / seconds
