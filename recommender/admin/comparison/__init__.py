"""Which algorithm suits this shop."""
