"""A shop trains beside its web workers, and on busy cores one thread beats several that spin."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module


@contextmanager
def limit_threads() -> Iterator[None]:
    """Keeps BLAS to one thread, and has OpenMP's threads sleep while they wait."""
    from threadpoolctl import threadpool_limits

    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # read once, when OpenMP loads
    import_module("scipy.linalg")  # it brings a BLAS of its own, and only a loaded one can be limited
    with threadpool_limits(1, "blas"):
        yield
