"""What a worker process keeps between requests, and the threads that it starts.

A module that needs to remember something declares it here, instead of keeping a mutable global:

    _scoring_threads = worker.state(set)        # then _scoring_threads().add(...)

    @worker.memoize(100)
    def price_text(amount, language): ...

So one call resets everything between tests, and one hook makes everything safe after a fork.
"""

import os
from collections.abc import Callable
from functools import lru_cache, wraps
from threading import Thread
from time import monotonic
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Memoized(Protocol[T_co]):
    def __call__(self, *args: Any, **kwargs: Any) -> T_co: ...

    def cache_clear(self) -> None: ...


class State(Generic[T]):
    """One piece of a worker's state. Call it to get the current value, and do not keep that value."""

    def __init__(
        self, factory: Callable[[], T], survives_fork: bool, close: Callable[[T], None] | None
    ) -> None:
        self.factory = factory
        self.survives_fork = survives_fork
        self.close = close
        self.value = factory()

    def __call__(self) -> T:
        return self.value

    def reset(self) -> None:
        old_value = self.value
        self.value = self.factory()
        if self.close:
            self.close(old_value)


class Worker:
    """Owns a process's mutable state, its memoized functions and its background threads."""

    def __init__(self) -> None:
        self._states: list[State] = []
        self._memoized: list[Memoized] = []

    def state(
        self,
        factory: Callable[[], T],
        *,
        survives_fork: bool = False,
        close: Callable[[T], None] | None = None,
    ) -> State[T]:
        """Declares a piece of state, whose first value `factory` makes.

        A forked child starts with a new value, unless the state `survives_fork`. Only plain data may: the
        child has none of its parent's threads, so nobody would release a lock or finish a future.
        `close` is given the value that a reset discards.
        """
        state = State(factory, survives_fork, close)
        self._states.append(state)
        return state

    def memoize(
        self, size: int | None, *, seconds: float | None = None
    ) -> Callable[[Callable[..., T]], Memoized[T]]:
        """Returns a decorator like `functools.lru_cache(size)`, whose results a reset forgets.

        With `seconds`, a result is used for at most that long.
        """

        def decorate(function: Callable[..., T]) -> Memoized[T]:
            memoized = (
                lru_cache(size)(function) if seconds is None else _expiring_cache(function, size, seconds)
            )
            self._memoized.append(memoized)
            return memoized

        return decorate

    def start_thread(
        self, name: str, target: Callable[..., object], *args: Any, daemon: bool = True
    ) -> Thread:
        """Starts a background thread. A daemon that hangs does not keep the process from ending."""
        thread = Thread(target=target, args=args, name=f"recommender-{name}", daemon=daemon)
        thread.start()
        return thread

    def reset(self) -> None:
        """Forgets everything, as if the process had just started."""
        for state in self._states:
            state.reset()
        for function in self._memoized:
            function.cache_clear()

    def after_fork(self) -> None:
        """Replaces the state that a forked child must not share with its parent."""
        for state in self._states:
            if not state.survives_fork:
                state.value = state.factory()


def _expiring_cache(function: Callable[..., T], size: int | None, seconds: float) -> Memoized[T]:
    """Caches a function with the current period of time as a part of the key."""

    @lru_cache(size)
    def in_period(period: float, /, *args: Any, **kwargs: Any) -> T:
        return function(*args, **kwargs)

    def call(*args: Any, **kwargs: Any) -> T:
        return in_period(monotonic() // seconds, *args, **kwargs)

    memoized: Any = wraps(function)(call)
    memoized.cache_clear = in_period.cache_clear
    return memoized


worker = Worker()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=worker.after_fork)
