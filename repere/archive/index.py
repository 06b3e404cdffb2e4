"""The index page of an output directory: each person's speaking and screen time over all videos."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from avcore.io.atomic import write_files
from repere.archive.storage.result_store import ResultStore
from repere.archive.storage.summary import IndexEntry, ShowSummary
from repere.core.names import get_name_key, is_full_name
from repere.formats.report.page import format_index_html
from repere.gallery.homonyms import is_same_person
from repere.gallery.model_ids import select_comparable_person_samples

_INDEX_FILE_NAMES = ("index.html", "repere-index.html")  # in order of preference
_GENERATOR_TAG = b'<meta name="generator" content="repere index">'
_HEADER_SIZE_BYTES = 500  # searched for the generator tag
_MAX_COMPARISONS_PER_ROW = 5


def write_index(store: ResultStore) -> Path | None:
    """Write the index page of `store` and return its path. A user's own page is never overwritten.

    Returns None, and writes nothing, if `store` has fewer than two reports or no file name is available.
    """
    uris = store.list_summarised_reports()
    candidate_paths = (store.path / file_name for file_name in _INDEX_FILE_NAMES)
    index_path = next((path for path in candidate_paths if not path.exists() or _is_index_page(path)), None)
    if len(uris) < 2 or index_path is None:
        return None
    summaries = [store.read_summary(uri) for uri in uris]
    write_files(
        {index_path: format_index_html(_group_entries(summaries), summaries).encode(errors="replace")}
    )
    return index_path


def _group_entries(summaries: Sequence[ShowSummary]) -> list[list[IndexEntry]]:
    """Return one row of entries per person, by decreasing total time. Homonyms have separate rows."""
    rows_by_name: dict[str, list[list[IndexEntry]]] = defaultdict(list)
    for summary in summaries:
        for entry in summary.entries:
            rows = rows_by_name[get_name_key(entry.name)]
            row = next((row for row in rows if _belongs_to_row(entry, row, summary)), None)
            if row is None:
                rows.append([entry])
            else:
                row.append(entry)
    return sorted(
        (row for rows in rows_by_name.values() for row in rows),
        key=lambda row: -sum(entry.speaking_seconds + entry.screen_seconds for entry in row),
    )


def _belongs_to_row(entry: IndexEntry, row: Sequence[IndexEntry], summary: ShowSummary) -> bool:
    """A first name alone joins no row. If the samples cannot be compared, an equal full name suffices."""
    return is_full_name(entry.name) and any(
        is_same_person(
            entry.samples,
            select_comparable_person_samples(row_entry.samples, row_entry.model_ids, entry.model_ids),
            summary.voice_thresholds,
            summary.face_thresholds,
        )
        for row_entry in row[:_MAX_COMPARISONS_PER_ROW]
    )


def _is_index_page(path: Path) -> bool:
    with path.open("rb") as file:
        return _GENERATOR_TAG in file.read(_HEADER_SIZE_BYTES)
