"""What the widgets earn, and whether all is well."""
