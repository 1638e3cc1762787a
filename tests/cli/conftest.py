import json

import pytest
from click.testing import CliRunner

from runners.cli import main


@pytest.fixture
def walsh(tmp_path, monkeypatch):
    """Run a command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert status in (None, result.exit_code), result.output
        if "--json" in line and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    return invoke


@pytest.fixture
def write(tmp_path):
    return lambda name, text: (tmp_path / name).write_text(text)
