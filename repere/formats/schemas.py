"""Stored schemas of the core types, which the record formats share.

Each schema maps a stored key to an attribute. Tags and keys are part of the file formats, and must not change
when a class or an attribute is renamed.
"""

from typing import Any

from pyannote.core import Segment

from avcore.io.serialization import RecordSchema
from repere.core.analysis import Analysis, Caption, FaceTrack, Mention, Source, VoiceSegments, Word
from repere.core.geometry import Box
from repere.core.identity import Identity, Track, Turn
from repere.core.result import Evidence
from repere.core.thresholds import FaceThresholds, VoiceThresholds

SEGMENT_SCHEMA = RecordSchema("Segment", Segment, {"start": "start", "end": "end"})

BOX_SCHEMA = RecordSchema("Box", Box, {"left": "left", "top": "top", "right": "right", "bottom": "bottom"})

FACE_TRACK_SCHEMA = RecordSchema(
    "FaceTrack",
    FaceTrack,
    {
        "times": "times",
        "boxes": "boxes",
        "jaw": "jaw_motion",
        "embedding": "embedding",
        "spread": "variance",
        "portrait": "portrait",
        "views": "views",
        "inset": "is_inset",
        "appearance": "appearance",
    },
)

CAPTION_SCHEMA = RecordSchema(
    "Caption",
    Caption,
    {
        "span": "span",
        "names": "names",
        "lines": "lines",
        "box": "box",
        "legibility": "ocr_confidence",
        "voice_only": "is_voice_only",
        "image": "image",
        "roles": "roles",
        "confidence": "confidence",
    },
)

WORD_SCHEMA = RecordSchema("Word", Word, {"span": "span", "text": "text"})

MENTION_SCHEMA = RecordSchema(
    "Mention",
    Mention,
    {"span": "span", "name": "name", "points": "referent", "words": "context", "label": "is_subtitle_label"},
)

SOURCE_SCHEMA = RecordSchema(
    "Source",
    Source,
    {
        "path": "path",
        "duration": "duration_seconds",
        "has_sound": "has_audio",
        "has_picture": "has_video",
        "models": "model_ids",
        "digest": "digest",
    },
)

VOICE_SEGMENTS_SCHEMA = RecordSchema(
    "VoiceSegments",
    VoiceSegments,
    {"times": "times", "voices": "embeddings", "builtin_voices": "builtin_embeddings"},
)

VOICE_THRESHOLDS_SCHEMA = RecordSchema(
    "VoiceThresholds",
    VoiceThresholds,
    {
        "noise_seconds": "noise_seconds",
        "cluster_distance": "cluster_distance",
        "change_distance": "change_distance",
        "new_speaker_distance": "new_speaker_distance",
        "switch_cost": "switch_cost",
        "cut_distance": "cut_distance",
        "different_person_distance": "different_person_distance",
        "match_similarity": "match_similarity",
        "match_slope": "match_slope",
        "homonym_conclusive_similarity": "homonym_conclusive_similarity",
        "homonym_min_similarity": "homonym_min_similarity",
    },
)

FACE_THRESHOLDS_SCHEMA = RecordSchema(
    "FaceThresholds",
    FaceThresholds,
    {
        "track_continuation_distance": "track_continuation_distance",
        "track_recovery_distance": "track_recovery_distance",
        "same_view_distance": "same_view_distance",
        "different_person_distance": "different_person_distance",
        "match_distance": "match_distance",
        "match_slope": "match_slope",
        "homonym_max_distance": "homonym_max_distance",
    },
)

ANALYSIS_SCHEMA = RecordSchema(
    "Analysis",
    Analysis,
    {
        "uri": "uri",
        "speaker": "speaker",
        "head": "head",
        "written": "written",
        "spoken": "spoken",
        "voices": "voice_embeddings",
        "cepstra": "cepstra",
        "genders": "genders",
        "faces": "face_tracks",
        "captions": "captions",
        "mentions": "mentions",
        "words": "words",
        "loudness": "loudness",
        "screen": "content_box",
        "damaged": "damaged_spans",
        "source": "source",
        # Version 1 records lack these, and are read with the defaults.
        "voice_segments": "voice_segments",
        "cuts": "cut_times",
        "damaged_captions": "damaged_captions",
        "unread_scripts": "unread_scripts",
        "voice_thresholds": "voice_thresholds",
        "face_thresholds": "face_thresholds",
    },
    unstored=["text_lines"],
)

# `Analysis` and every type that it contains.
ANALYSIS_SCHEMAS = (
    ANALYSIS_SCHEMA,
    BOX_SCHEMA,
    CAPTION_SCHEMA,
    FACE_THRESHOLDS_SCHEMA,
    FACE_TRACK_SCHEMA,
    MENTION_SCHEMA,
    SEGMENT_SCHEMA,
    SOURCE_SCHEMA,
    VOICE_SEGMENTS_SCHEMA,
    VOICE_THRESHOLDS_SCHEMA,
    WORD_SCHEMA,
)

EVIDENCE_SCHEMA = RecordSchema(
    "Evidence",
    Evidence,
    {"kind": "kind", "span": "span", "confidence": "confidence", "caption": "caption", "words": "words"},
)

TURN_SCHEMA = RecordSchema(
    "Turn",
    Turn,
    {
        "span": "span",
        "cluster": "cluster",
        "voice": "embedding",
        "cepstra": "cepstra",
        "builtin_voice": "builtin_embedding",
    },
)

TRACK_SCHEMA = RecordSchema("Track", Track, {"span": "span", "cluster": "cluster", "face": "face"})

_IDENTITY_FIELDS = {
    "name": "name",
    "turns": "turns",
    "tracks": "tracks",
    "evidence": "evidence",
    "confidence": "confidence",
    "hidden": "is_hidden",
    "former": "former_name",
    "id": "catalogue_id",
    "member_confidences": "member_confidences",
}


def _encode_identity(identity: Identity) -> dict[str, Any]:
    """Members are hashed by object identity, so their confidences are stored by index in `members`."""
    record = {key: getattr(identity, attribute) for key, attribute in _IDENTITY_FIELDS.items()}
    record["member_confidences"] = {
        index: identity.member_confidences[member]
        for index, member in enumerate(identity.members)
        if member in identity.member_confidences
    }
    return record


def _decode_identity(record: dict[str, Any]) -> Identity:
    confidences_by_index = record.pop("member_confidences", {})
    identity = Identity(**{_IDENTITY_FIELDS[key]: value for key, value in record.items()})
    members = identity.members
    identity.member_confidences = {members[index]: value for index, value in confidences_by_index.items()}
    return identity


IDENTITY_SCHEMA = RecordSchema(
    "Identity", Identity, _IDENTITY_FIELDS, encode=_encode_identity, decode=_decode_identity
)

# `Identity` and the types that it contains, apart from those in `ANALYSIS_SCHEMAS`.
IDENTITY_SCHEMAS = (EVIDENCE_SCHEMA, IDENTITY_SCHEMA, TRACK_SCHEMA, TURN_SCHEMA)
