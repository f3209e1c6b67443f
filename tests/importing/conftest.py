from io import StringIO
from itertools import count

import pytest
from django.core.management import call_command


@pytest.fixture
def save(tmp_path):
    """Writes text or bytes to a new file."""
    numbers = count()

    def write(content):
        path = tmp_path / f"file-{next(numbers)}.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def command(db):
    def run(*arguments):
        output = StringIO()
        call_command("recommender_import", *map(str, arguments), stdout=output)
        return output.getvalue()

    return run


@pytest.fixture
def load(products, save, command):
    """Imports text or bytes, and gives what the command printed."""
    return lambda content, *options: command(save(content), *options)
