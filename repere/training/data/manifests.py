"""Manifests of recordings or photographs, each of one named person."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from avcore.errors import FileError
from avcore.io.text_file import read_csv

PathsByPerson = Mapping[str, Sequence[Path]]

_GENDERS_BY_INITIAL = {"f": "female", "m": "male"}


def read_manifest(manifest_path: Path) -> PathsByPerson:
    """Return each person's files, with the people sorted by name.

    `manifest_path` is a directory with one subdirectory per person, or a CSV file with the columns `path`
    and either `speaker` or `person`.
    """
    paths_by_person = defaultdict(list)
    if manifest_path.is_dir():
        for path in sorted(manifest_path.glob("[!.]*/[!.]*")):
            paths_by_person[path.parent.name].append(path)
    else:
        for relative_path, speaker, person in read_csv(manifest_path, ["path"], ["speaker", "person"]):
            if not (speaker or person):
                raise FileError(manifest_path, f"{relative_path} has neither a speaker nor a person")
            paths_by_person[speaker or person].append(manifest_path.parent / relative_path)
    if len(paths_by_person) < 2:
        raise FileError(manifest_path, "needs at least two people")
    return dict(sorted(paths_by_person.items()))


def read_genders(manifest_path: Path) -> dict[Path, str]:
    """Return "female" or "male" for each file of `manifest_path`, from the initial of its `gender` cell."""
    genders = {}
    for relative_path, cell in read_csv(manifest_path, ["path", "gender"]):
        if not (gender := _GENDERS_BY_INITIAL.get(cell[0].lower())):
            raise FileError(
                manifest_path,
                f"the gender of {relative_path} is {cell!r}; the paper's detector has female and male",
            )
        genders[manifest_path.parent / relative_path] = gender
    return genders
