"""A/B tests: the owner drafts one, starts it, reads its verdict and rolls out an arm."""
