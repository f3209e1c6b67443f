"""The choices that hold for the whole shop."""
