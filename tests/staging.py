"""Builders of synthetic analyses: a few turns, face tracks, captions and mentions, with no media file."""

import hashlib
from pathlib import Path

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Analysis, Caption, FaceTrack, Mention, Source, build_timeline
from repere.core.geometry import Box

LEFT_X, CENTER_X, RIGHT_X = 0.25, 0.5, 0.75
LOUDNESS = np.repeat(np.random.default_rng(0).random(600), 16) ** 2  # 96 seconds at 100 Hz
EMBEDDINGS = {person: np.eye(8)[index] for index, person in enumerate("abcdefgh")}  # orthonormal


def make_face(
    person, start, end, center_x=CENTER_X, speaking_span=(), cluster=None, height=0.3, embedding_norm=None
):
    """Return (span, cluster, face track) for `person`, a key of `EMBEDDINGS`.

    The jaw follows `LOUDNESS` during `speaking_span`, a (start, end) pair, and is otherwise still. If
    `speaking_span` is None, the jaw motion is unmeasured.
    """
    times = np.arange(start, end, 0.08)
    if speaking_span is None:
        jaw_motion = np.full(len(times), np.nan)
    else:
        is_speaking = bool(speaking_span) and (times > speaking_span[0]) & (times < speaking_span[1])
        jaw_motion = 0.05 * np.diff(np.sqrt(LOUDNESS[(100 * times).astype(int)]), prepend=0) * is_speaking
    boxes = np.tile([center_x - height / 4, 0.5 - height, center_x + height / 4, 0.5], (len(times), 1))
    embedding = (embedding_norm or 0.6) * EMBEDDINGS[person]
    return Segment(start, end), cluster or person, FaceTrack(times, boxes, jaw_motion, embedding)


def make_voice(person, start, end, cluster=None):
    """Return (span, cluster, embedding) for a turn of `person`, a key of `EMBEDDINGS`."""
    return Segment(start, end), cluster or person, EMBEDDINGS[person]


def make_caption(names, start, end, left=0.08, top=0.82, **fields):
    """Return a one-line caption of `names`, which are separated by `&`."""
    box = Box(left, top, left + 0.2, top + 0.05)
    return Caption(Segment(start, end), tuple(names.split("&")), (names,), box, **fields)


def make_mention(name, start, referent):
    """Return a mention of `name` that lasts 0.8 seconds."""
    return Mention(Segment(start, start + 0.8), name, referent, f"... {name} ...")


def make_talking_head(person, start, end):
    """Return the `make_analysis` arguments for `person` speaking on screen from `start` to `end`."""
    return {
        "voices": [make_voice(person, start, end)],
        "faces": [make_face(person, start, end, speaking_span=(start, end))],
    }


def make_analysis(voices=(), faces=(), captions=(), mentions=(), uri="show"):
    """Return the analysis of a 90-second video. `voices` and `faces` come from `make_voice`, `make_face`."""
    digest = hashlib.sha256(uri.encode()).hexdigest()[:32]
    return Analysis(
        uri,
        speaker=build_timeline((span, cluster) for span, cluster, _ in voices),
        head=build_timeline((span, cluster) for span, cluster, _ in faces),
        voice_embeddings=dict(enumerate(embedding for _, _, embedding in voices)),
        face_tracks=dict(enumerate(face_track for _, _, face_track in faces)),
        captions=captions,
        mentions=mentions,
        loudness=LOUDNESS,
        source=Source(Path(f"{uri}.mp4"), 90, True, True, {"voice": "ge2e", "face": "dlib"}, digest),
    )


def make_solo_analysis(uri, person, name=None):
    """Return the analysis of a video in which `person` speaks alone, with a caption if `name` is set."""
    captions = [make_caption(name, 1, 4)] if name else []
    return make_analysis(**make_talking_head(person, 0, 9), captions=captions, uri=uri)
