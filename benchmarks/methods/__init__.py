"""The published methods' speed and memory. Linux only, as it reads peak memory from /proc."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any


def alone(function: Callable[..., str], *arguments: Any) -> str:
    """A function's report from a fresh process, with that process's peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., str], *arguments: Any) -> str:
    report = function(*arguments)
    kilobytes = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return f"{report}, peak {kilobytes / 1024:,.0f} MB"
