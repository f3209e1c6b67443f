"""Data structures made of numpy arrays, which can be stored and memory-mapped."""
