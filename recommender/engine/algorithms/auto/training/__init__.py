"""Fits `auto`. It needs scipy, scikit-learn and XGBoost, so serving never imports it."""
