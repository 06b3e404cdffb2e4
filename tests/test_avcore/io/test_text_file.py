"""Reading of CSV files."""

import os

import pytest

from avcore.errors import FileError
from avcore.io.text_file import read_csv


@pytest.mark.parametrize(
    "text",
    [
        'model,path\nZoë,"a,b;c.wav"\n',
        '\ufeffModel; Path\r\n\r\nZoë; "a,b;c.wav"\r\n;\r\n',
        "path\tnotes\tmodel\na,b;c.wav\t\tZoë",
        'sep=;\nTrials of May;\n\n"model";"path"\nZoë;"a,b;c.wav"\n',
        'model,path\rZoë,"a,b;c.wav"\r',
    ],
)
def test_spreadsheet_csv_dialects_give_the_same_rows(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, "utf-8", newline="")
    assert list(read_csv(tmp_path / "a.csv", ["model", "path"])) == [["Zoë", "a,b;c.wav"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title\nmodel,path\na,b\nc,d,e\n", "line 4: too many cells"),
        ("model,file\n", "must name the columns"),
    ],
)
def test_malformed_csv_error_names_the_line(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(FileError, match=cause):
        list(read_csv(tmp_path / "a.csv", ["model", "path"]))


def test_file_over_the_size_limit_is_rejected_without_reading(tmp_path):
    (tmp_path / "a.csv").touch()
    os.truncate(tmp_path / "a.csv", 3 << 30)
    with pytest.raises(FileError, match="over 2048 MB"):
        list(read_csv(tmp_path / "a.csv", ["model"]))
