from functools import partial

import chardet

from eda.tables.files import TextFile


def test_ascii_keeps_its_name_under_the_default_of_chardet_8(tmp_path, monkeypatch):
    monkeypatch.setattr(chardet, "detect", partial(chardet.detect, prefer_superset=True))
    (tmp_path / "plain.csv").write_text("a,b\n1,2\n")
    file = TextFile(tmp_path / "plain.csv")
    assert chardet.detect(file.path.read_bytes())["encoding"] == "Windows-1252"
    assert (len(list(file.text_lines())), file.encoding) == (2, "ascii")
