"""Search for a person's speech turns and face tracks in the JSON results under a directory."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from avcore.errors import FileError, UserError
from avcore.escaping import escape_control_characters
from repere.core.names import get_name_key

logger = logging.getLogger(__name__)

_FORMAT_TAG = b'"repere-result"'
_HEADER_SIZE_BYTES = 200  # searched for the format tag
_KIND_BY_JSON_KEY = {"turns": "speaks", "face_tracks": "seen"}


class SearchHit(NamedTuple):
    """A speech turn or a face track of a matching person."""

    result_path: Path  # of the JSON file
    start_seconds: float
    end_seconds: float
    kind: str  # "speaks" or "seen"
    name: str


def search_results(query: str, directory: Path) -> Iterator[SearchHit]:
    """Yield the turns and tracks of the people who match `query`, in all results under `directory`.

    `query` is a name, some of its words, or a catalogue id; case and accents in names are ignored.
    Raises UserError if `directory` does not exist or `query` has no word.
    """
    if not directory.is_dir():
        raise FileError(directory, "no such directory")
    if not (query_keys := _split_word_keys(query)):
        raise UserError(f"{query!r} is not a name")
    for path, result in _iter_results(directory):
        for person in result["people"]:
            name = person["name"] or ""
            if (
                query_keys <= _split_word_keys(name)
                or get_name_key(query) == get_name_key(name)
                or query == person.get("id")
            ):
                yield from sorted(
                    SearchHit(path, span["start"], span["end"], kind, name)
                    for key, kind in _KIND_BY_JSON_KEY.items()
                    for span in person[key]
                )


def _iter_results(directory: Path) -> Iterator[tuple[Path, Mapping[str, Any]]]:
    for path in sorted(directory.rglob("*.json")):
        try:
            with path.open("rb") as file:
                if _FORMAT_TAG in (header := file.read(_HEADER_SIZE_BYTES)):
                    yield path, json.loads(header + file.read())
        except OSError, ValueError:
            logger.warning("%s: cannot be read", escape_control_characters(path))


def _split_word_keys(name: str) -> set[str]:
    return set(map(get_name_key, re.split(r"[\s_,-]+", name))) - {""}
