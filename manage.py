#!/usr/bin/env python
"""Runs the demo shop's commands. `manage.py demo` sets it up and serves it."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop_demo.settings")
    execute_from_command_line()
