"""Measures algorithms on a shop's own history: `splits` and `metrics` know no model."""
