import re
from pathlib import Path

import pytest

from eda import limits

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [name for name in vars(limits) if name.startswith("MAX_")])
def test_the_manual_states_each_limit(name):
    value = getattr(limits, name)
    written = f"{value >> 20} MiB|{value >> 30} GiB" if "BYTES" in name else f"{value:,}"
    assert re.search(rf"\| ({written})\b(?!,)", PAGE)
