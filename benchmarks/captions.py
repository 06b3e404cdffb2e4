"""Accuracy of `find_names` on real captions: python benchmarks/captions.py DATA_ROOT [--rows even]"""

import argparse
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from repere.core.names import get_name_key
from repere.written.name_extraction import find_names

IGNORED_WORD_KEYS = {"", "jr", "sr", "ii", "iii"}

type CaptionRow = dict[str, Any]  # `lines` is the caption's text; `name` is the reference name, or None


class CaptionScores(NamedTuple):
    """The accuracy of name extraction on a set of captions."""

    correct_percent: float  # of the captions with a reference name: exactly that name is extracted
    false_alarm_percent: float  # of the other captions: any name is extracted
    errors: list[tuple[CaptionRow, list[str]]]  # each misclassified row, with its extracted names


def get_match_key(name: str) -> tuple[str, str]:
    """Return the keys of the first and last words of `name`, ignoring suffixes such as Jr."""
    keys = [key for key in map(get_name_key, re.split(r"[\s.]+", name)) if key not in IGNORED_WORD_KEYS]
    return keys[0], keys[-1]


def score_captions(rows: list[CaptionRow]) -> CaptionScores:
    """Return the accuracy of `find_names` on `rows`; names match if `get_match_key` is equal."""
    errors = []
    for row in rows:
        names = find_names(row["lines"])
        if list(map(get_match_key, names)) != ([get_match_key(row["name"])] if row["name"] else []):
            errors.append((row, names))
    named_count = sum(row["name"] is not None for row in rows)
    miss_count = sum(row["name"] is not None for row, _ in errors)
    false_alarm_count = len(errors) - miss_count
    return CaptionScores(
        100 * (1 - miss_count / named_count), 100 * false_alarm_count / (len(rows) - named_count), errors
    )


def read_rows(data_root: Path, parity: str) -> list[CaptionRow]:
    """Return the rows of captions.jsonl in `data_root` whose zero-based index has `parity`: even or odd."""
    lines = (data_root / "captions.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines[parity == "odd" :: 2]]


def compute_role_false_alarm_percent(rows: list[CaptionRow]) -> float:
    """Return the percentage of false alarms on the lines below the names of `rows`, given alone."""
    role_captions = [
        row["lines"][1:]
        for row in rows
        if row["name"] and row["lines"][1:] and get_match_key(row["name"])[1] in get_name_key(row["lines"][0])
    ]
    return 100 * sum(bool(find_names(lines)) for lines in role_captions) / len(role_captions)


def main(data_root: Path, parity: str, print_errors: bool) -> None:
    """Print the accuracy on `read_rows(data_root, parity)` and, with `print_errors`, each error."""
    rows = read_rows(data_root, parity)
    scores = score_captions(rows)
    if print_errors:
        for row, names in scores.errors:
            print(row["lines"], row["name"], names)
    print(
        f"name captions correct: {scores.correct_percent:.1f}%   "
        f"false alarms on other captions: {scores.false_alarm_percent:.1f}%   "
        f"on the name captions' role lines alone: {compute_role_false_alarm_percent(rows):.1f}%"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root", type=Path, help="directory that contains captions.jsonl")
    parser.add_argument(
        "--rows",
        choices=["even", "odd"],
        default="odd",
        help="parity of the row index; even is the training set",
    )
    parser.add_argument("--errors", action="store_true", help="list the misclassified captions")
    arguments = parser.parse_args()
    main(arguments.data_root, arguments.rows, arguments.errors)
