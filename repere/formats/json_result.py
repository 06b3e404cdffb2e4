"""The JSON result: each person's turns, face tracks and evidence."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import FaceTrack
from repere.core.result import Appearance, Evidence, Person, Result
from repere.formats.overlaps import find_speech_overlaps
from repere.formats.warnings import list_warnings

_FORMAT_NAME = "repere-result"
_FORMAT_VERSION = 1
_BOX_INTERVAL_SECONDS = 0.5


def format_json(result: Result) -> str:
    """Return `result` as a JSON document, with times in seconds and numbers rounded to three decimals."""
    source = result.analysis.source
    document = {
        "format": _FORMAT_NAME,
        "version": _FORMAT_VERSION,
        "uri": result.uri,
        "file": source.path.name if source else None,
        "digest": source.digest if source else None,
        "duration": round(result.duration, 3),
        "models": {**(source.model_ids if source else {}), "fusion": result.fusion},
        "damaged": [_encode_span(span) for span in result.analysis.damaged_spans],
        "unread_scripts": list(result.analysis.unread_scripts),
        "warnings": list_warnings(result),
        "overlaps": [
            {**_encode_span(span), "labels": [result.people[index].speaker_label for index in person_indices]}
            for span, person_indices in find_speech_overlaps(result)
        ],
        "people": [_encode_person(person) for person in result.people],
    }
    return json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1) + "\n"


def is_result_file(path: Path) -> bool:
    """Return whether `path` is a readable JSON result of any version."""
    try:
        return json.loads(path.read_bytes())["format"] == _FORMAT_NAME
    except OSError, ValueError, KeyError, TypeError:
        return False


def subsample_boxes(face: FaceTrack) -> list[list[float]]:
    """Return the first box of `face` in each half second, as rows of time, left, top, right and bottom."""
    _, indices = np.unique((face.times - face.times[0]) // _BOX_INTERVAL_SECONDS, return_index=True)
    return np.column_stack([face.times[indices], face.boxes[indices]]).round(3).tolist()


def _encode_person(person: Person) -> dict[str, Any]:
    return {
        "label": person.label,
        "name": person.name,
        "id": person.id,
        "status": person.status,
        "roles": list(person.roles),
        "participant": person.is_participant,
        "speaker_label": person.speaker_label,
        "head_label": person.head_label,
        "confidence": _encode_confidence(person.confidence),
        "speaking_time": round(person.speaking_time, 3),
        "screen_time": round(person.screen_time, 3),
        "turns": [
            {**_encode_span(turn), "confidence": _encode_confidence(confidence)}
            for turn, confidence in person.iter_turns()
        ],
        "face_tracks": [_encode_appearance(appearance) for appearance in person.appearances],
        "evidence": [_encode_evidence(evidence) for evidence in person.evidence],
    }


def _encode_appearance(appearance: Appearance) -> dict[str, Any]:
    rows = subsample_boxes(appearance.face) if appearance.face else []
    return {
        **_encode_span(appearance.span),
        "confidence": _encode_confidence(appearance.confidence),
        "inset": appearance.is_inset,
        "boxes": [{"time": time, "box": box} for time, *box in rows],
    }


def _encode_evidence(evidence: Evidence) -> dict[str, Any]:
    caption = evidence.caption
    spoken_lines = [evidence.words] if evidence.words else []
    return {
        "kind": evidence.kind,
        "reason": evidence.reason,
        **_encode_span(evidence.span),
        "confidence": round(evidence.confidence, 3),
        "text": list(caption.lines) if caption else spoken_lines,
        "box": [round(side, 3) for side in caption.box] if caption and caption.box else None,
    }


def _encode_confidence(confidence: float | None) -> float | None:
    return None if confidence is None else round(float(confidence), 3)


def _encode_span(span: Segment) -> dict[str, float]:
    return {"start": round(span.start, 3), "end": round(span.end, 3)}
