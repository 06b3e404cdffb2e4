"""The CSV files of `ebd score` and `ebd calibrate`. Paths are relative to the directory of their list."""

import csv
import io
import sys
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path

from avcore.errors import FileError
from avcore.escaping import escape_spreadsheet_formula
from avcore.io.text_file import read_csv
from ebd.verifier import Decision

TARGET_LABEL = "target"


def read_enrolment_list(path: Path) -> dict[str, tuple[list[Path], list[Path]]]:
    """Return the phrase recordings and the other speech of each model that `path` lists."""
    files_by_model: dict[str, tuple[list[Path], list[Path]]] = {}
    for model_name, file, role in read_csv(path, ["model", "path", "role"]):
        if role.lower() not in ("phrase", "extra"):
            raise FileError(path, f"the role of {file} is {role!r}, not phrase or extra")
        phrase_files, extra_files = files_by_model.setdefault(model_name, ([], []))
        (extra_files if role.lower() == "extra" else phrase_files).append(path.parent / file)
    for model_name, (phrase_files, _) in files_by_model.items():
        if not phrase_files:
            raise FileError(path, f"the model {model_name} has no row with the role phrase")
    return files_by_model


def read_trial_labels(path: Path) -> list[str]:
    """Return the label of each trial that `path` lists: `TARGET_LABEL`, or an impostor type."""
    labels = (label.lower() for (label,) in read_csv(path, ["label"]))
    return [TARGET_LABEL if label in ("1", "true") else label for label in labels]


def read_trial_list(path: Path, model_names: Container[str]) -> list[tuple[str, str]]:
    """Return the model name and the file of each trial in `path`. Each name must be in `model_names`."""
    trials = []
    for model_name, file in read_csv(path, ["model", "path"]):
        if model_name not in model_names:
            raise FileError(path, f"the model {model_name} is not in the list of enrolments")
        trials.append((sys.intern(model_name), sys.intern(file)))  # A long list repeats few distinct strings.
    if not trials:
        raise FileError(path, "lists no trial")
    return trials


def format_score_list(trials: Sequence[tuple[str, str]], decisions: Sequence[Decision]) -> bytes:
    """Return the CSV content with a row for each of `trials` and `decisions`."""
    buffer, escape_cell = io.StringIO(), cache(escape_spreadsheet_formula)
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(["model", "path", "score", "accepted"])
    writer.writerows(
        [escape_cell(model_name), escape_cell(file), f"{decision.score:.6f}", int(decision.accepted)]
        for (model_name, file), decision in zip(trials, decisions, strict=True)
    )
    return buffer.getvalue().encode()
