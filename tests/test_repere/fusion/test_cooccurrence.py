"""Tests of the paper's unsupervised fusion."""

from fusion_cases import BARE_TIMELINES
from hypothesis import given

import repere


@given(BARE_TIMELINES)
def test_each_cluster_gets_the_argmax_of_pyannotes_cooccurrence_matrix(analysis):
    people = repere.name(analysis, repere.Settings(fusion=repere.Cooccurrence())).people
    matrix, names = analysis.speaker * analysis.written, analysis.written.labels()
    for row, cluster in zip(matrix, analysis.speaker.labels(), strict=True):
        expected_names = {
            name for name, seconds in zip(names, row, strict=True) if 0 < seconds >= row.max() - 1e-9
        } or {None}
        turns = set(analysis.speaker.label_timeline(cluster))
        assert any(person.name in expected_names and turns <= set(person.turns) for person in people)
