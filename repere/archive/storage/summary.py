"""The `.summary` file of a show: the part of its result that the index page needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from pyannote.core import Segment

from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from repere.core.analysis import Sample
from repere.core.identity import Identity
from repere.core.result import Result
from repere.core.thresholds import BUILTIN_VOICE_MODEL, FaceThresholds, VoiceThresholds
from repere.formats.report.page import select_portrait
from repere.formats.schemas import FACE_THRESHOLDS_SCHEMA, SEGMENT_SCHEMA, VOICE_THRESHOLDS_SCHEMA
from repere.gallery.auto_enrolment import select_samples
from repere.gallery.homonyms import PersonSamples
from repere.gallery.model_ids import CompatibleModelIds
from repere.gallery.schema import migrate_voice_sample, pack_variance, unpack_variance


@dataclass(frozen=True)
class IndexEntry:
    """A named person in one show."""

    uri: str
    row_index: int  # in the show's report
    name: str
    id: str | None  # in the user's catalogue
    speaking_seconds: float
    screen_seconds: float
    portrait: bytes  # JPEG; empty without a face
    model_ids: CompatibleModelIds
    samples: PersonSamples


@dataclass(frozen=True)
class ShowSummary:
    """The named participants of one show, and the totals of its unnamed participants."""

    uri: str
    duration_seconds: float
    entries: Sequence[IndexEntry]
    unnamed_count: int
    unnamed_speaking_seconds: float
    unnamed_screen_seconds: float
    voice_thresholds: VoiceThresholds = field(default_factory=VoiceThresholds)
    face_thresholds: FaceThresholds = field(default_factory=FaceThresholds)
    background_count: int = 0  # of the people who are not participants


def build_summary(
    result: Result, identities: Sequence[Identity], model_ids: CompatibleModelIds
) -> ShowSummary:
    """Return the summary of `result`, with samples from `identities`, which `model_ids` computed."""
    samples_by_name = {identity.name: select_samples(identity) for identity in identities if identity.name}
    entries = [
        IndexEntry(
            result.uri,
            row_index,
            person.name,
            person.id,
            person.speaking_time,
            person.screen_time,
            select_portrait(person),
            model_ids,
            samples_by_name[person.name],
        )
        for row_index, person in enumerate(result.people)
        if person.name and person.is_participant and (person.turns or person.appearances)
    ]
    unnamed_people = [person for person in result.participants if not person.name]
    return ShowSummary(
        result.uri,
        result.duration,
        entries,
        len(unnamed_people),
        sum(person.speaking_time for person in unnamed_people),
        sum(person.screen_time for person in unnamed_people),
        result.analysis.voice_thresholds,
        result.analysis.face_thresholds,
        len(result.people) - len(result.participants),
    )


class _PackedSample(NamedTuple):
    """A sample as stored: the variance of a face embedding is the last column of `values`."""

    span: Segment
    values: np.ndarray
    source_digest: str
    builtin_embedding: np.ndarray | None = None


def _pack_sample(sample: Sample, modality: str, model_ids: CompatibleModelIds) -> _PackedSample:
    if model_ids and model_ids["speaker"][0] == BUILTIN_VOICE_MODEL:
        sample = replace(sample, builtin_embedding=None)  # It equals `values`.
    values = pack_variance(sample) if modality == "head" else sample.values
    return _PackedSample(sample.span, values, sample.source_digest, sample.builtin_embedding)


def _unpack_sample(packed_sample: _PackedSample, modality: str, model_ids: CompatibleModelIds) -> Sample:
    span, values, source_digest, builtin_embedding = packed_sample
    if modality == "head":
        return unpack_variance(span, values, source_digest)
    sample = Sample(span, values, source_digest, builtin_embedding=builtin_embedding)
    return migrate_voice_sample(sample, model_ids["speaker"][0]) if model_ids else sample


def _decode_model_ids(stored_ids: str | CompatibleModelIds) -> CompatibleModelIds:
    """Version 1 stores the voice and face ids as one string, with a space between them."""
    if not isinstance(stored_ids, str):
        return stored_ids
    voice_id, _, face_id = stored_ids.rpartition(" ")
    return {"speaker": (voice_id,), "head": (face_id,)} if stored_ids else {}


_ENTRY_FIELDS = {
    "uri": "uri",
    "row": "row_index",
    "name": "name",
    "id": "id",
    "speaking": "speaking_seconds",
    "seen": "screen_seconds",
    "portrait": "portrait",
    "models": "model_ids",
    "samples": "samples",
}


def _encode_entry(entry: IndexEntry) -> dict[str, Any]:
    record = {key: getattr(entry, attribute) for key, attribute in _ENTRY_FIELDS.items()}
    record["samples"] = {
        modality: [_pack_sample(sample, modality, entry.model_ids) for sample in samples]
        for modality, samples in entry.samples.items()
    }
    return record


def _decode_entry(record: dict[str, Any]) -> IndexEntry:
    attributes = {_ENTRY_FIELDS[key]: value for key, value in record.items()}
    attributes["model_ids"] = _decode_model_ids(record["models"])
    attributes["samples"] = {
        modality: [
            _unpack_sample(packed_sample, modality, attributes["model_ids"])
            for packed_sample in packed_samples
        ]
        for modality, packed_samples in record["samples"].items()
    }
    return IndexEntry(**attributes)


_SUMMARY_FIELDS = {
    "uri": "uri",
    "duration": "duration_seconds",
    "named": "entries",
    "unnamed": "unnamed_count",
    "unnamed_speaking": "unnamed_speaking_seconds",
    "unnamed_seen": "unnamed_screen_seconds",
    "voice_thresholds": "voice_thresholds",
    "face_thresholds": "face_thresholds",
    "background": "background_count",
}

# Version 1 has no thresholds and no background count: they take their defaults.
SUMMARY_FORMAT = RecordFormat(
    TensorFormat("repere-summary", 2),
    [
        RecordSchema("Summary", ShowSummary, _SUMMARY_FIELDS),
        RecordSchema("Presence", IndexEntry, _ENTRY_FIELDS, encode=_encode_entry, decode=_decode_entry),
        RecordSchema(
            "Sample",
            _PackedSample,
            {
                "span": "span",
                "values": "values",
                "learnt_from": "source_digest",
                "builtin_voice": "builtin_embedding",
            },
        ),
        SEGMENT_SCHEMA,
        VOICE_THRESHOLDS_SCHEMA,
        FACE_THRESHOLDS_SCHEMA,
    ],
)
