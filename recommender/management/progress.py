"""A progress bar for commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.core.management.base import BaseCommand
from tqdm import tqdm


@contextmanager
def progress_bar(command: BaseCommand, verbosity: int) -> Iterator[Callable[[float, str], None]]:
    """Yields a function that takes the share done and the step. A log gets a line a step, not a bar."""
    is_terminal = command.stderr.isatty()
    bar_format = "{percentage:3.0f}%|{bar:30}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=bar_format, leave=False, disable=not (verbosity and is_terminal)) as bar:
        last_step = ""

        def show(share: float, step: str) -> None:
            nonlocal last_step
            bar.n = min(share, 1)
            bar.set_description_str(step)
            if verbosity and not is_terminal and step != last_step:
                command.stdout.write(f"{share:4.0%} {step}")
            last_step = step

        yield show
