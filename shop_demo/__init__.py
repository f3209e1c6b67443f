"""A small shop that shows the app at work."""
