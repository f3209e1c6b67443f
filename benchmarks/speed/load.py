"""The real stack under wrk, on loopback: gunicorn's two workers and wrk share the machine's cores."""

import re
import socket
import subprocess
import sys
from io import StringIO
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command

from benchmarks.speed.contenders import CONTENDERS
from benchmarks.speed.lists import API, customers
from benchmarks.speed.timing import Figures

_SECONDS = 8
_UNITS = {"us": 0.001, "ms": 1, "s": 1000}
# Customers come in turn, and more of them than a worker remembers answers for, where the shop has that many.
_SCRIPT = """
customers = {%s}
turn = 0
request = function()
  turn = turn %% #customers + 1
  return wrk.format("GET", wrk.path .. "?customer=" .. customers[turn])
end
"""


def with_wrk() -> Figures:
    script = Path(settings.DEMO_HOME, "wrk.lua")
    script.write_text(_SCRIPT % ", ".join(f'"{customer}"' for customer in customers(20_000)))
    figures, targets = {}, {name: [f"/contenders/{name}/"] for name in CONTENDERS}
    targets["our API"] = [f"{API}lists/for-you/", "-H", f"Authorization: Bearer {_server_key()}"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--bind=fd://{listener.fileno()}", "--workers=2", "--preload", "--log-level=warning"
        command = [sys.executable, "-m", "gunicorn", *options, "shop_demo.wsgi"]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
        try:
            for name, (path, *headers) in targets.items():
                words = [*headers, "-s", script, f"http://127.0.0.1:{listener.getsockname()[1]}{path}"]
                _wrk(words, 4)
                rate, slowest = _wrk(words, _SECONDS)
                figures |= {f"wrk: {name}, requests a second": rate, f"wrk: {name}, p99 ms": slowest}
        finally:
            server.terminate()
            server.wait()
    return figures


def _server_key() -> str:
    User.objects.get_or_create(username="storefront")
    call_command(
        "recommender_api_key", "storefront", "--grant", "act_for_customers", stdout=(key := StringIO())
    )
    return key.getvalue().strip()


def _wrk(words: list[object], seconds: int) -> tuple[float, float]:
    command = ["wrk", "-t1", "-c4", f"-d{seconds}s", "--timeout", "10s", "--latency", *words]
    report = subprocess.check_output(command, text=True)
    if "Non-2xx" in report:
        raise RuntimeError(report)
    amount, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]), float(amount) * _UNITS[unit]
