from contextlib import closing

import pytest
from filelock import lock_descriptor

from eda.evaluation import locked_file
from eda.evaluation.locked_file import LockedFile


def test_where_locks_block_readers_the_file_itself_stays_unlocked(tmp_path, monkeypatch):
    monkeypatch.setattr(locked_file, "LOCKS_BLOCK_READERS", True)
    path = tmp_path / "run.jsonl"
    for line in (b"first\n", b"second\n"):
        with closing(LockedFile(path)) as file, path.open("rb") as reader:
            file.append(line)
            assert lock_descriptor(reader.fileno(), blocking=False)
            with pytest.raises(BlockingIOError, match="another run"):
                LockedFile(path)
    assert path.read_text() == "first\nsecond\n"
