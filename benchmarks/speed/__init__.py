"""Times every interface beside a hand-wired peer: `python -m benchmarks.speed --help`."""
