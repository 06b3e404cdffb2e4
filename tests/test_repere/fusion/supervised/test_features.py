"""Tests of the supervised fusion's segmentation and features."""

import numpy as np
import pytest
from fusion_cases import INTERVIEW, INTERVIEW_IDENTIFICATION
from pyannote.core import Segment

from repere.core.identity import get_tracks, get_turns
from repere.fusion.supervised.features import build_hypotheses, compute_finest_segmentation
from repere.recognition.external import ExternalIdentification


def test_the_finest_segmentation_splits_at_every_boundary():
    segments = compute_finest_segmentation([Segment(0, 4), Segment(2, 6), Segment(4, 6)])
    assert segments == [Segment(0, 2), Segment(2, 4), Segment(4, 6)]


def test_the_features_follow_section_4_1():
    matchers = [ExternalIdentification(INTERVIEW_IDENTIFICATION)]
    hypotheses = build_hypotheses(
        INTERVIEW, get_turns(INTERVIEW), get_tracks(INTERVIEW), matchers, {"identified": "speaker"}
    )
    features_by_span = {
        tuple(segment.span): dict(zip(segment.names, segment.features.tolist(), strict=True))
        for segment in hypotheses["speaker"]
    }
    log_name_seconds, log_total_seconds = np.log1p([3, 4])
    # OCR+ and OCR* are each: is written, the name's seconds, all names' seconds, and their ratio.
    written = [1, log_name_seconds, log_total_seconds, 0.75]
    # The vector is: OCR; OCR+; OCR*; the system's score, first rank and margin; gender.
    assert features_by_span[2, 5]["Ann Lee"] == pytest.approx([1, *written, *written, -10, 0, -11, 0])
    assert features_by_span[20, 30]["Ann Lee"] == pytest.approx([0, 0, 0, 0, 0, *written, -10, 0, -11, 0])
    assert features_by_span[20, 30]["Eva_Day"] == pytest.approx(
        [0, 0, 0, 0, 0, 0, 0, log_total_seconds, 0, 1, 1, 11, 0]
    )
    assert list(features_by_span[12, 20]) == ["Bob Ray"]
