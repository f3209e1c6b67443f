from django.dispatch import Signal

visitor_joined = Signal()
"""Sent with `visitor` and `customer`, inside the transaction that moves a guest's history to an account."""
