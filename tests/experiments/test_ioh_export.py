import json
import zipfile

import numpy as np
import pytest

from problems import Problem


def test_an_export_of_both_directions_has_only_one(compare):
    pytest.importorskip("ioh")
    both = [Problem("cost", 4, lambda x: 3 + x.sum(), minimize=True), Problem("gain", 4, np.sum)]
    with zipfile.ZipFile(compare(both, "random", budget=150).export_ioh()) as archive:
        logs = [json.loads(archive.read(n)) for n in archive.namelist() if n.endswith(".json")]
    best = {log["function_name"]: log["scenarios"][0]["runs"][0]["best"]["y"] for log in logs}
    assert best == {"cost-negated": -3, "gain": 4}
    assert all(log["maximization"] for log in logs)
