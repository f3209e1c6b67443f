"""The made-up products, people and past of `manage.py demo`."""
