import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import chromium_path


@pytest.mark.parametrize("shop", ["oscar_shop", "forked_oscar"])
def test_an_oscar_shop(shop):
    chromium_path()
    folder = Path(__file__).parents[1] / shop
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        f"--ds=tests.{shop}.settings",
        "--no-migrations",
        folder,
    ]

    # On SQLite, since a server's test database is in use by this run.
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}

    result = subprocess.run(command, capture_output=True, text=True, cwd=folder.parents[1], env=environment)

    assert result.returncode == 0, result.stdout + result.stderr
