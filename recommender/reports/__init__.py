"""What the widgets have earned, as daily totals."""
