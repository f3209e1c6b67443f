"""How good the lists are on real shops: `python -m benchmarks.quality --help`."""
