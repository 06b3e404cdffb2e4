"""Reading of user-supplied text and CSV files."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

from avcore.errors import FileError

_MAX_SIZE_BYTES = 2048 << 20
_MAX_HEADER_LINE_NUMBER = 20  # A spreadsheet may have title lines above its header.
_UTF_16_ENCODINGS_BY_NULL_INDICES: dict[tuple[int, ...], str] = {(1, 3): "utf-16-le", (0, 2): "utf-16-be"}


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open `path` as UTF-8, UTF-16 or UTF-32. I/O and decoding errors in the block raise `FileError`."""
    try:
        if path.stat().st_size > _MAX_SIZE_BYTES:
            raise FileError(path, f"over {_MAX_SIZE_BYTES >> 20} MB, the limit for a text file")
        with (
            path.open("rb") as binary_file,
            io.TextIOWrapper(binary_file, _detect_encoding(binary_file.peek(4)[:4]), newline="") as file,
        ):
            yield file
    except OSError as error:
        raise FileError(path, error) from error
    except UnicodeError as error:
        raise FileError(path, "not UTF-8 text; save it as UTF-8") from error


def read_csv(path: Path, columns: Sequence[str], optional_columns: Sequence[str] = ()) -> Iterator[list[str]]:
    """Yield the cells of `columns`, then of `optional_columns`, for each non-blank row of `path`.

    An optional column may be absent or empty, and then gives "". The delimiter is a comma, a semicolon or
    a tab.
    """
    with open_text(path) as file:
        header_line_number, header, delimiter = _find_header(path, file, columns)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        rows = (row for row in reader if "".join(row).strip())
        column_indices = [
            header.index(name) if name in header else None for name in (*columns, *optional_columns)
        ]
        try:
            for row in rows:
                line_number = header_line_number + reader.line_num
                if "".join(row[len(header) :]).strip():
                    raise FileError(
                        path, f"line {line_number}: too many cells; quote cells that contain {delimiter!r}"
                    )
                cells = [
                    "" if index is None or index >= len(row) else row[index].strip()
                    for index in column_indices
                ]
                if not all(cells[: len(columns)]):
                    raise FileError(path, f"line {line_number}: no {columns[cells.index('')]}")
                yield cells
        except csv.Error as error:
            raise FileError(path, f"line {header_line_number + reader.line_num}: {error}") from error


def _detect_encoding(first_bytes: bytes) -> str:
    """Return the encoding that the BOM in `first_bytes` gives, or the null bytes of two ASCII characters."""
    if first_bytes in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        return "utf-32"
    if first_bytes.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    null_indices = tuple(index for index, byte in enumerate(first_bytes) if not byte)
    return _UTF_16_ENCODINGS_BY_NULL_INDICES.get(null_indices, "utf-8-sig")


def _find_header(path: Path, file: TextIO, columns: Sequence[str]) -> tuple[int, list[str], str]:
    """Return the line number, the lower-case cells and the delimiter of the line that names `columns`."""
    for line_number, line in enumerate(islice(file, _MAX_HEADER_LINE_NUMBER), start=1):
        for delimiter in ",;\t":
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                header = [name.strip().lower() for name in cells]
                if all(header.count(name) == 1 for name in columns):
                    return line_number, header, delimiter
    raise FileError(path, f"its first line must name the columns {','.join(columns)}, once each")
