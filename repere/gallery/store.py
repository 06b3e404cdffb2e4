"""The gallery: people's voice and face samples, each with its source, its origin and its model id."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from avcore.errors import FileError
from repere.core.analysis import Sample
from repere.core.identity import GalleryPerson
from repere.core.names import get_name_key
from repere.gallery.database import GalleryDatabase
from repere.gallery.homonyms import PersonSamples
from repere.gallery.model_ids import CompatibleModelIds, expand_model_id, select_comparable_samples
from repere.gallery.queries import (
    format_placeholders,
    insert_person,
    is_user_supplied,
    merge_people,
    select_people,
    set_person_name,
)
from repere.gallery.schema import decode_array, decode_sample, encode_array, encode_sample

type SamePersonTest = Callable[[PersonSamples, PersonSamples], bool]

_PERSON_ID_PATTERN = re.compile(r"#\d+")


@dataclass(frozen=True)
class GalleryEntry:
    """A sample of the person `name`, with its provenance."""

    name: str
    modality: str  # "speaker" or "head"
    model_id: str
    source_digest: str  # of the content of the source file
    file_name: str  # of the source file
    sample: Sample


@dataclass(frozen=True)
class Observation:
    """The samples of one person in one show."""

    name: str | None  # None for a hidden person, who is never to be identified
    origin: str  # "confirmed", "read" or "heard"
    samples: PersonSamples
    former_name: str | None = None  # the name that a correction replaced


@dataclass(frozen=True)
class Member:
    """A person in a gallery, with the amount of stored data.

    Attributes:
        person: The name and the id.
        seconds: The duration of the speech samples.
        faces: The number of face samples.
        files: The names of the source files, sorted.
        models: The ids of the models that computed the samples, sorted.
    """

    person: GalleryPerson
    seconds: float
    faces: int
    files: tuple[str, ...]
    models: tuple[str, ...]


class _SampleGroup(NamedTuple):
    """The totals of one person's samples for one model and one source file."""

    modality: str
    model_id: str
    file_name: str
    duration_seconds: float
    sample_count: int


class Gallery:
    """A database of people's voices and faces.

    Each method is one transaction, so several processes may share the file.

    Args:
        path: The SQLite file, or None for an in-memory gallery, which needs `create`.
        create: Whether to initialise the gallery if it does not exist.

    Raises:
        FileError: The file is missing, is not a gallery, or needs a newer repere-ebd.
    """

    def __init__(self, path: str | PathLike[str] | None, create: bool = False) -> None:
        self._database = GalleryDatabase(None if path is None else Path(path), create)
        self.path = self._database.path

    def members(self) -> list[Member]:
        """Return every person who has samples, sorted by name."""
        groups_by_person = defaultdict(list)
        with self._database.begin_transaction() as connection:
            people = select_people(connection)
            for person_id, *columns in connection.execute(
                """SELECT id, modality, model, file, total(end - start), count(*)
                FROM people JOIN samples ON id = person GROUP BY id, model, source ORDER BY key, id"""
            ):
                groups_by_person[people[person_id]].append(_SampleGroup(*columns))
        return [_build_member(person, groups) for person, groups in groups_by_person.items()]

    def rename(self, old: str, new: str) -> None:
        """Rename a person. If `new` is already in the gallery, the two people are merged.

        Args:
            old: The current name, or `#` and the person's id.
            new: The new name, or `#` and the id of the person to merge into.

        Raises:
            FileError: `old` matches no person, or either argument matches several homonyms.
        """
        with self._database.begin_transaction(write=True) as connection:
            person_id = self._find_person_id(connection, old)
            target_id = self._find_person_id(connection, new, create=True)
            if not _PERSON_ID_PATTERN.fullmatch(new):
                set_person_name(connection, target_id, new)
            if target_id != person_id:
                merge_people(connection, person_id, target_id)

    def forget(self, name: str) -> None:
        """Erase a person, and the stored classifiers, which are computed from every person's samples.

        Args:
            name: The name, or `#` and the person's id.

        Raises:
            FileError: `name` matches no person, or several homonyms.
        """
        with self._database.begin_transaction(write=True) as connection:
            connection.execute("DELETE FROM people WHERE id = ?", (self._find_person_id(connection, name),))
            connection.execute("DELETE FROM classifiers")

    def copy(self) -> Gallery:
        """Return an in-memory copy of this gallery."""
        gallery_copy = Gallery(None, create=True)
        self._database.copy_to(gallery_copy._database)
        return gallery_copy

    def add_entries(
        self, entries: Iterable[GalleryEntry], compatible_model_ids: CompatibleModelIds | None = None
    ) -> None:
        """Enrol `entries`, replacing the samples of the same person, source file and model.

        `compatible_model_ids` lists, by modality, the ids that count as the same model.
        """
        with self._database.begin_transaction(write=True) as connection:
            rows = [(self._find_person_id(connection, entry.name, create=True), entry) for entry in entries]
            connection.executemany(
                "DELETE FROM samples WHERE person = ? AND source = ? AND model = ?",
                {
                    (person_id, entry.source_digest, model_id)
                    for person_id, entry in rows
                    for model_id in expand_model_id(entry.model_id, entry.modality, compatible_model_ids)
                },
            )
            for person_id, entry in rows:
                _insert_sample(connection, person_id, "enrolled", entry)

    def replace_observations(
        self,
        source_digest: str,
        file_name: str,
        model_ids: CompatibleModelIds,
        observations: Sequence[Observation],
        is_same_person: SamePersonTest,
    ) -> None:
        """Replace all samples learnt from the show `source_digest` with those of `observations`.

        Samples under any of `model_ids` are replaced, as are the voices of every other model, which would
        still be recognised. New samples get the first id of their modality.
        `is_same_person` separates homonyms. A person who is left without samples is deleted.
        """
        all_model_ids = [model_id for modality_ids in model_ids.values() for model_id in modality_ids]
        learnt_rows = f"""FROM samples
            WHERE source = ? AND origin != 'enrolled' AND {_format_model_filter(all_model_ids, True)}"""
        parameters = (source_digest, *all_model_ids)
        with self._database.begin_transaction(write=True) as connection:
            previous_ids = connection.execute(f"SELECT DISTINCT person {learnt_rows}", parameters).fetchall()
            connection.execute(f"DELETE {learnt_rows}", parameters)
            for observation in observations:
                person_id = _resolve_person_id(connection, observation, model_ids, is_same_person)
                for modality, samples in observation.samples.items():
                    name, model_id = observation.name or "", model_ids[modality][0]
                    for sample in samples:
                        entry = GalleryEntry(name, modality, model_id, source_digest, file_name, sample)
                        _insert_sample(connection, person_id, observation.origin, entry)
            connection.executemany(
                "DELETE FROM people WHERE id = ? AND NOT EXISTS (SELECT 1 FROM samples WHERE person = id)",
                previous_ids,
            )

    def get_samples(
        self, model_ids: Sequence[str], include_other_voices: bool = False
    ) -> dict[GalleryPerson, list[Sample]]:
        """Return each person's samples that are stored under any of `model_ids`.

        `include_other_voices` adds the built-in embeddings of the other voice models' samples. Only
        automatically learnt samples have a `source_digest`.
        """
        samples_by_person = defaultdict[GalleryPerson, list[Sample]](list)
        with self._database.begin_transaction() as connection:
            people = select_people(connection)
            for person_id, origin, source_digest, modality, model_id, start, end, blob in connection.execute(
                f"""SELECT id, origin, source, modality, model, start, end, data
                FROM people JOIN samples ON id = person
                WHERE {_format_model_filter(model_ids, include_other_voices)}
                ORDER BY key, id, source, start""",
                tuple(model_ids),
            ):
                learnt_digest = "" if is_user_supplied(origin) else source_digest
                sample = decode_sample(modality, model_id, start, end, blob, learnt_digest)
                samples_by_person[people[person_id]] += select_comparable_samples(
                    [sample], [model_id], model_ids
                )
        return {person: samples for person, samples in samples_by_person.items() if samples}

    def get_person_samples(self, name: str) -> tuple[GalleryPerson, dict[str, list[Sample]]]:
        """Return the person `name` (a name, or `#` and an id) and their samples by model id."""
        samples_by_model = defaultdict(list)
        with self._database.begin_transaction() as connection:
            person_id = self._find_person_id(connection, name)
            (spelling,) = connection.execute("SELECT name FROM people WHERE id = ?", (person_id,)).fetchone()
            for modality, model_id, start, end, blob in connection.execute(
                "SELECT modality, model, start, end, data FROM samples WHERE person = ?", (person_id,)
            ):
                samples_by_model[model_id].append(decode_sample(modality, model_id, start, end, blob))
        return GalleryPerson(spelling, person_id), dict(samples_by_model)

    def get_model_ids(self, modality: str) -> list[str]:
        """Return the sorted ids of the models that have samples of `modality`."""
        query = "SELECT DISTINCT model FROM samples WHERE modality = ? ORDER BY 1"
        with self._database.begin_transaction() as connection:
            return [model_id for (model_id,) in connection.execute(query, (modality,))]

    def get_names(self) -> list[str]:
        """Return the names that come from a caption or a user. A name from ASR alone may be misspelt."""
        with self._database.begin_transaction() as connection:
            people = select_people(connection, excluded_origin="heard")
        return [person.name for person in people.values() if person.name]

    def load_classifier(self, system: str, inputs_digest: str) -> np.ndarray | None:
        """Return the stored weights of `system`, or None unless they were trained on `inputs_digest`."""
        query = "SELECT data FROM classifiers WHERE system = ? AND inputs = ?"
        with self._database.begin_transaction() as connection:
            row = connection.execute(query, (system, inputs_digest)).fetchone()
            return decode_array(row[0]) if row else None

    def store_classifier(self, system: str, inputs_digest: str, weights: np.ndarray) -> None:
        """Replace the stored weights of `system` with `weights`, which were trained on `inputs_digest`."""
        with self._database.begin_transaction(write=True) as connection:
            row = system, inputs_digest, encode_array(weights)
            connection.execute("REPLACE INTO classifiers VALUES (?, ?, ?)", row)

    def _find_person_id(self, connection: Connection, name: str, create: bool = False) -> int:
        """Return the id of the person `name` (a name, or `#` and an id); `create` inserts an unknown name."""
        is_id = bool(_PERSON_ID_PATTERN.fullmatch(name))
        column, value = ("id", name[1:]) if is_id else ("key", get_name_key(name) or None)
        rows = connection.execute(f"SELECT id FROM people WHERE {column} = ?", (value,))
        person_ids = [person_id for (person_id,) in rows]
        if len(person_ids) > 1:
            choices = ", ".join(f"#{person_id}" for person_id in person_ids)
            raise FileError(self.path, f"contains homonyms; for {name}, specify one of {choices}")
        if person_ids:
            return person_ids[0]
        if is_id or not create:
            raise FileError(self.path, f"contains no person called {name}")
        return insert_person(connection, name)


def _format_model_filter(model_ids: Sequence[str], include_other_voices: bool) -> str:
    """Return a condition on `samples` that takes `model_ids` as its parameters."""
    other_voices = " OR modality = 'speaker' AND model != 'mfcc'" if include_other_voices else ""
    return f"(model IN ({format_placeholders(model_ids)}){other_voices})"


def _insert_sample(connection: Connection, person_id: int, origin: str, entry: GalleryEntry) -> None:
    provenance = entry.modality, entry.model_id, origin, entry.source_digest, entry.file_name
    connection.execute(
        "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (person_id, *provenance, *encode_sample(entry.sample, entry.modality, entry.model_id)),
    )


def _resolve_person_id(
    connection: Connection,
    observation: Observation,
    model_ids: CompatibleModelIds,
    is_same_person: SamePersonTest,
) -> int:
    """Return the id of the person in `observation`: one with its name and matching samples, or a new one.

    All people who match under its name or its former name are merged.
    """

    def find_matching_ids(name: str) -> list[int]:
        samples_by_person, enrolled_ids = _select_samples_by_name(connection, name, model_ids)
        return [
            person_id
            for person_id, samples in samples_by_person.items()
            # A correction in one show never renames a person whom a user enrolled.
            if (name == observation.name or person_id not in enrolled_ids)
            and is_same_person(samples, observation.samples)
        ]

    name, former_name = observation.name, observation.former_name
    target_id, *duplicate_ids = (find_matching_ids(name) if name else []) or [insert_person(connection, name)]
    if former_name and get_name_key(former_name) != get_name_key(name or ""):
        duplicate_ids += find_matching_ids(former_name)
    for duplicate_id in duplicate_ids:
        merge_people(connection, duplicate_id, target_id)
    if name and observation.origin == "confirmed":
        set_person_name(connection, target_id, name)
    return target_id


def _select_samples_by_name(
    connection: Connection, name: str, model_ids: CompatibleModelIds
) -> tuple[dict[int, dict[str, list[Sample]]], set[int]]:
    """Return the samples for `model_ids` of each person called `name`, and the ids of those enrolled."""
    samples_by_person: dict[int, dict[str, list[Sample]]] = {}
    enrolled_ids = set()
    all_model_ids = [model_id for modality_ids in model_ids.values() for model_id in modality_ids]
    for person_id, origin, modality, model_id, start, end, blob in connection.execute(
        f"""SELECT id, origin, modality, model, start, end, data FROM people
        LEFT JOIN samples ON id = person AND {_format_model_filter(all_model_ids, True)}
        WHERE key = ? ORDER BY id""",
        (*all_model_ids, get_name_key(name)),
    ):
        samples = samples_by_person.setdefault(person_id, defaultdict(list))
        if blob:  # NULL for a person without samples of these models
            sample = decode_sample(modality, model_id, start, end, blob)
            samples[modality] += select_comparable_samples([sample], [model_id], model_ids[modality])
        if origin == "enrolled":
            enrolled_ids.add(person_id)
    return samples_by_person, enrolled_ids


def _build_member(person: GalleryPerson, groups: Sequence[_SampleGroup]) -> Member:
    """Return the totals of `person`. Several models may share source files, so the largest total counts."""
    speech_seconds, face_counts = defaultdict[str, float](float), defaultdict[str, int](int)
    for group in groups:
        speech_seconds[group.model_id] += group.duration_seconds if group.modality == "speaker" else 0.0
        face_counts[group.model_id] += group.sample_count if group.modality == "head" else 0
    file_names = tuple(sorted({group.file_name for group in groups}))
    model_ids = tuple(sorted(speech_seconds))
    return Member(person, max(speech_seconds.values()), max(face_counts.values()), file_names, model_ids)
