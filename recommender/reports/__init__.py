"""What the widgets have earned, and whether all is well."""
