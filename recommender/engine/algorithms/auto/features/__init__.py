"""Describes each candidate to the ranker. Training and serving share this code."""
