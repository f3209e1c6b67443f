from io import StringIO

import pytest
from django.core.management import call_command


@pytest.fixture
def load(products, tmp_path):
    """Imports a file's text, and returns what the command printed."""

    def run(text, *options):
        path = tmp_path / "file.csv"
        path.write_text(text)
        output = StringIO()
        call_command("recommender_import", path, *options, stdout=output)
        return output.getvalue()

    return run
