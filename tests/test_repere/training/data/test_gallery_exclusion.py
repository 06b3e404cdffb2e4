"""Tests of the leave-one-show-out gallery that fusion training uses."""

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import Sample
from repere.gallery.store import GalleryEntry
from repere.training.data.corpus import build_enrolled_samples


def test_a_training_show_is_excluded_from_its_own_gallery():
    entries_by_uri = {
        uri: [
            GalleryEntry("Ann", "speaker", "", uri, uri, Sample(Segment(start, start + 1), np.zeros((1, 1))))
        ]
        for start, uri in enumerate("abc")
    }
    [samples] = build_enrolled_samples(entries_by_uri, excluded_uri="b")["speaker"].values()
    assert [sample.span.start for sample in samples] == [0, 2]
