"""A/B tests: who gets which arm, and what came of it. Only the making of a report loads numpy."""
