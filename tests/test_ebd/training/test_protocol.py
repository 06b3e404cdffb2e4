"""The trial protocol, against the paper's counts and the definition of each trial kind."""

from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from ebd.training.corpus import ManifestRow
from ebd.training.protocol import KNOWN, TARGET, UNKNOWN, WRONG, build_protocol


def make_myidea_group():
    """Return one MyIdea group's rows by index: 15 speakers, 3 sessions, 10 short and 2 long sentences."""
    return {
        index: ManifestRow(
            Path(str(index)), speaker, "A", session, str(phrase), "short" if phrase < 10 else "long"
        )
        for index, (speaker, session, phrase) in enumerate(product("abcdefghijklmno", "123", range(12)))
    }


@pytest.mark.parametrize(("occurrence_count", "target_count"), [(1, 1800), (2, 900)])
def test_two_groups_give_the_papers_trial_counts(occurrence_count, target_count):
    protocol = build_protocol(make_myidea_group(), occurrence_count, seed=0)
    counts = Counter(protocol.kinds.tolist())
    assert 2 * len(protocol.enrolment_specs) == 900
    assert [2 * counts[kind] for kind in (TARGET, UNKNOWN, KNOWN)] == [target_count, 37_800, 37_800]


@pytest.mark.parametrize("occurrence_count", [1, 2])
def test_trial_kinds_match_the_labels_and_enrolled_sessions_are_not_tested(occurrence_count):
    rows = make_myidea_group()
    protocol = build_protocol(rows, occurrence_count, seed=0)
    expected_kinds = {
        (True, True): TARGET,
        (True, False): WRONG,
        (False, True): KNOWN,
        (False, False): UNKNOWN,
    }
    for (model_index, test_index), kind in zip(
        protocol.trials.tolist(), protocol.kinds.tolist(), strict=True
    ):
        spec, test_row = protocol.enrolment_specs[model_index], rows[test_index]
        client_row = rows[spec.phrase_indices[0]]
        assert (
            kind
            == expected_kinds[test_row.speaker == client_row.speaker, test_row.phrase == client_row.phrase]
        )
        enrolled_sessions = {
            (rows[index].speaker, rows[index].session)
            for index in (*spec.phrase_indices, *spec.extra_indices)
        }
        assert (test_row.speaker, test_row.session) not in enrolled_sessions
