"""The owner's say in the lists."""
