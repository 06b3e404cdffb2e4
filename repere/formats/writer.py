"""Writing of one result in every output format."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from avcore.errors import FileError
from avcore.io.atomic import write_files
from repere.core.corrections import Correction
from repere.core.result import Result
from repere.formats.exports import format_csv, format_eaf, format_webvtt
from repere.formats.json_result import format_json, is_result_file
from repere.formats.report.page import format_html
from repere.formats.timelines import format_repere, format_rttm

RESULT_SUFFIXES = ("json", "repere", "rttm", "vtt", "csv", "eaf", "html")


def save(result: Result, folder: str | Path) -> dict[str, Path]:
    """Write a result in every format atomically, and return the paths by suffix.

    Args:
        result: The result to write. Its `uri` is the stem of the files.
        folder: The output directory, which is created if necessary.

    Raises:
        FileError: The directory is not writable, or an existing file is not from an earlier result.
    """
    write_files(render_result_files(result, folder))
    return prepare_result_paths(folder, result.uri)


def prepare_result_paths(output_directory: str | Path, stem: str) -> dict[str, Path]:
    """Create `output_directory`, and return the paths of the result files of `stem` by suffix.

    Raise `FileError` if one of the paths exists and does not belong to an earlier result.
    """
    paths = {suffix: Path(output_directory) / f"{stem}.{suffix}" for suffix in RESULT_SUFFIXES}
    try:
        Path(output_directory).mkdir(parents=True, exist_ok=True)
        existing_paths = [path for path in paths.values() if path.exists()]
    except OSError as error:
        raise FileError(output_directory, error) from error
    if existing_paths and not is_result_file(paths["json"]):
        raise FileError(
            existing_paths[0],
            "exists and is not part of an earlier result; move it, or choose another output directory",
        )
    return paths


def render_result_files(
    result: Result, output_directory: str | Path, previous_corrections: Sequence[Correction] = ()
) -> dict[Path, bytes]:
    """Return the content of each file of `result` by its path in `output_directory`, without writing it.

    The report embeds `previous_corrections`, so that the corrections file that it saves includes them.
    """
    paths = prepare_result_paths(output_directory, result.uri)
    source = result.analysis.source
    media_url = _get_relative_url(source.path, Path(output_directory)) if source else ""
    texts = {
        "json": format_json(result),
        "repere": format_repere(result),
        "rttm": format_rttm(result),
        "vtt": format_webvtt(result),
        "csv": format_csv(result),
        "eaf": format_eaf(result, media_url),
        "html": format_html(result, media_url, previous_corrections),
    }
    return {paths[suffix]: text.encode(errors="replace") for suffix, text in texts.items()}


def _get_relative_url(path: Path, base_directory: Path) -> str:
    """Return the URL of `path` from `base_directory`, which stays valid if both are moved together."""
    relative_path = Path(os.path.relpath(path.resolve(), base_directory.resolve()))
    return "./" + quote(os.fsencode(relative_path.as_posix()))
