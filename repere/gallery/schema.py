"""The stored format of a gallery: its SQLite schema, and the layout of the arrays in its blobs."""

from dataclasses import replace

import numpy as np
from pyannote.core import Segment
from safetensors.numpy import load, save

from repere.core.analysis import Sample, normalize_rows
from repere.core.thresholds import BUILTIN_VOICE_MODEL

APPLICATION_ID = 0x52455052  # "REPR"
SCHEMA_VERSION = 1
SCHEMA_STATEMENTS = (
    """CREATE TABLE people (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, key TEXT NOT NULL,
        hidden INTEGER NOT NULL)""",
    "CREATE INDEX people_by_key ON people (key)",
    """CREATE TABLE samples (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, modality TEXT NOT NULL,
        model TEXT NOT NULL, origin TEXT NOT NULL, source TEXT NOT NULL, file TEXT NOT NULL,
        start REAL NOT NULL, end REAL NOT NULL, data BLOB NOT NULL)""",
    "CREATE INDEX samples_by_person ON samples (person)",
    "CREATE INDEX samples_by_source ON samples (source)",
    "CREATE TABLE classifiers (system TEXT PRIMARY KEY, inputs TEXT NOT NULL, data BLOB NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)

# The paper's front ends: their samples have one row of features per frame or view, and no embedding.
_FRAME_FEATURE_MODEL_IDS = frozenset({"mfcc", "dct-hog"})


def is_embedding_model(model_id: str) -> bool:
    """Return whether the samples stored under `model_id` are embeddings, not frame-level features."""
    return model_id not in _FRAME_FEATURE_MODEL_IDS


def pack_variance(sample: Sample) -> np.ndarray:
    """Return the face embedding `sample` as stored: (1, dims + 1), with the variance in the last column."""
    variance_column = np.full((len(sample.values), 1), sample.variance or 0.0, sample.values.dtype)
    return np.hstack([sample.values, variance_column])


def unpack_variance(span: Segment, packed_values: np.ndarray, source_digest: str = "") -> Sample:
    """Return the face embedding sample that `pack_variance` stored as `packed_values`."""
    return Sample(span, packed_values[:, :-1], source_digest, float(packed_values[0, -1]))


def encode_sample(sample: Sample, modality: str, model_id: str) -> tuple[float, float, bytes]:
    """Return the `start`, `end` and `data` columns of `sample`, which `model_id` computed for `modality`."""
    arrays = {"": pack_variance(sample) if _has_variance_column(modality, model_id) else sample.values}
    if sample.builtin_embedding is not None and model_id != BUILTIN_VOICE_MODEL:
        arrays["builtin"] = sample.builtin_embedding
    return (
        sample.span.start,
        sample.span.end,
        save({key: np.ascontiguousarray(array) for key, array in arrays.items()}),
    )


def decode_sample(
    modality: str, model_id: str, start: float, end: float, blob: bytes, source_digest: str = ""
) -> Sample:
    """Return the sample in a row of the `samples` table. `start` and `end` are in seconds."""
    span, arrays = Segment(start, end), load(blob)
    if _has_variance_column(modality, model_id):
        return unpack_variance(span, arrays[""], source_digest)
    sample = Sample(span, arrays[""], source_digest, builtin_embedding=arrays.get("builtin"))
    return migrate_voice_sample(sample, model_id) if modality == "speaker" else sample


def migrate_voice_sample(sample: Sample, model_id: str) -> Sample:
    """Return the stored voice `sample` of `model_id` as this release computes it.

    Version 1 embeddings end in a constant dimension, which rescaled their distances, and have no separate
    built-in embedding.
    """
    if not sample.values.size or not is_embedding_model(model_id):
        return sample
    values = sample.values
    if values.shape[1] % 2:  # Every network has an even embedding size.
        values = normalize_rows(values[:, :-1])
    builtin_embedding = values[0] if model_id == BUILTIN_VOICE_MODEL else sample.builtin_embedding
    return replace(sample, values=values, builtin_embedding=builtin_embedding)


def encode_array(array: np.ndarray) -> bytes:
    """Return `array` as a safetensors blob."""
    return save({"": np.ascontiguousarray(array)})


def decode_array(blob: bytes) -> np.ndarray:
    """Return the array that `encode_array` stored as `blob`."""
    return load(blob)[""]


def _has_variance_column(modality: str, model_id: str) -> bool:
    return modality == "head" and is_embedding_model(model_id)
