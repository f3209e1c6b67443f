"""Fits `auto`. It needs scipy and scikit-learn, so serving never imports it."""
