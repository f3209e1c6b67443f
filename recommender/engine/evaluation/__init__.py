"""Offline evaluation of algorithms on a shop's own history."""
