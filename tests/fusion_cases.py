"""Synthetic shows, Hypothesis strategies and a result summary that the fusion tests share."""

from hypothesis import strategies as st
from pyannote.core import Segment
from staging import LEFT_X, RIGHT_X, make_analysis, make_face, make_voice

import repere
from repere.core.analysis import Analysis, build_timeline

# Two people side by side, who speak one after the other.
DEBATE_VOICES = [make_voice("a", 0, 8), make_voice("b", 8, 16)]
DEBATE_FACES = [make_face("a", 0, 16, LEFT_X, (0, 8)), make_face("b", 0, 16, RIGHT_X, (8, 16))]


def summarise_people(analysis):
    """Return, by label, the start of each turn and the (start, face x) of each appearance."""
    return {
        person.label: (
            [turn.start for turn in person.turns],
            [
                (appearance.span.start, round(appearance.face.get_median_box(appearance.span).center_x, 2))
                for appearance in person.appearances
            ],
        )
        for person in repere.name(analysis).people
    }


def run_default_fusion(voices, faces, captions):
    """Return `summarise_people` for a synthetic show of `voices`, `faces` and `captions`."""
    return summarise_people(make_analysis(voices, faces, captions))


def _make_timeline_strategy(labels):
    spans = st.builds(
        lambda start, duration: Segment(start, start + duration), st.floats(0, 60), st.floats(0.1, 9)
    )
    return st.lists(st.tuples(spans, st.sampled_from(labels)), max_size=10).map(build_timeline)


BARE_TIMELINES = st.builds(
    Analysis,
    st.just("show"),
    _make_timeline_strategy("abc"),
    _make_timeline_strategy("xyz"),
    _make_timeline_strategy(["Ann Lee", "Bob Ray", "Cy Moss"]),
)


def make_timeline(*rows):
    """Return the timeline of `rows`, each (start, end, label)."""
    return build_timeline((Segment(start, end), label) for start, end, label in rows)


# Bare timelines in which one caption spans a speaker change, and an external identification of cluster A.
INTERVIEW = Analysis(
    "show",
    speaker=make_timeline((0, 10, "A"), (10, 20, "B"), (20, 30, "A")),
    written=make_timeline((2, 5, "Ann Lee"), (9, 12, "Bob Ray")),
)
INTERVIEW_IDENTIFICATION = make_timeline((0, 10, "Eva_Day"), (20, 30, "Eva_Day"))
