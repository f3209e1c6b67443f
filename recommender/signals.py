from django.dispatch import Signal

visitor_joined = Signal()
"""Sent with `visitor` and `customer`, inside the transaction that moves a guest's history to an account."""

history_rewritten = Signal()
"""Sent with `since`, the time of the oldest event that an import has added or its undoing has removed."""

pulling_orders = Signal()
"""Sent before `Catalog.purchases` is read. A receiver may move the point from which it is read."""
