from time import monotonic, sleep


def eventually(condition, seconds=120):
    """The first true value that `condition` returns."""
    deadline = monotonic() + seconds
    while not (value := condition()):
        assert monotonic() < deadline, f"Still false after {seconds} s."
        sleep(0.05)
    return value
