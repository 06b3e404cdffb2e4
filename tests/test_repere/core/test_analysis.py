"""Tests of the analysis types and the overlap search."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pyannote.core import Segment
from staging import make_face

from repere.core.analysis import (
    Analysis,
    HeadOutput,
    SpeakerOutput,
    SpokenOutput,
    WrittenOutput,
    find_overlaps,
)

SPAN_LISTS = st.lists(
    st.builds(
        lambda start, duration: Segment(start, start + duration), st.integers(0, 20), st.integers(0, 9)
    ),
    max_size=12,
)


@given(SPAN_LISTS, SPAN_LISTS)
def test_find_overlaps_matches_a_brute_force_search(first_spans, second_spans):
    expected = [
        (first_index, second_index, first & second)
        for first_index, first in enumerate(first_spans)
        for second_index, second in enumerate(second_spans)
        if first & second
    ]
    assert sorted(find_overlaps(first_spans, second_spans)) == expected


def test_only_a_face_embedding_sample_has_a_variance():
    span, _, face = make_face("a", 0, 1)
    face = replace(face, variance=0.25)
    sample = face.to_sample(span)
    np.testing.assert_array_equal(sample.values, face.embedding[None])
    assert sample.variance == 0.25
    assert replace(face, views=np.ones((3, 4))).to_sample(span).variance is None
    erased_sample = replace(face, embedding=np.zeros(0)).to_sample(span)
    assert (erased_sample.values.size, erased_sample.variance) == (0, None)


def test_from_outputs_merges_adjacent_audio_and_video_damage():
    analysis = Analysis.from_outputs(
        SpeakerOutput(damaged_spans=[Segment(1, 2)]),
        HeadOutput(damaged_spans=[Segment(2.5, 3), Segment(7, 8)]),
        WrittenOutput(),
        SpokenOutput(),
    )
    assert analysis.damaged_spans == [Segment(1, 3), Segment(7, 8)]
