"""Puts the products of a category or search page in a shopper's order. Start reading at `pages.py`."""
