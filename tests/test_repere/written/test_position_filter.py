"""Filtering captions by the positions at which a programme shows names."""

from pyannote.core import Segment

from repere.core.analysis import Analysis, Caption
from repere.core.geometry import Box
from repere.written.positions import filter_captions_by_position, learn_positions


def make_show(uri, *named_positions):
    captions = [
        Caption(Segment(0, 1), (name,), box=Box(left, top, left + 0.2, top + 0.05))
        for name, left, top in named_positions
    ]
    return Analysis(uri, captions=captions)


def test_captions_are_filtered_only_by_the_learnt_positions_of_their_programme():
    training_show = make_show("news_01", ("Ann Lee", 0.1, 0.8), ("Big Story", 0.5, 0.1))
    positions = learn_positions([training_show], ["Ann_LEE"])
    news, debate = (
        filter_captions_by_position(make_show(uri, ("Bob Ray", 0.11, 0.8), ("Eva Day", 0.5, 0.1)), positions)
        for uri in ("news_2027-01-04", "debate_01")
    )
    assert news.written.labels() == ["Bob Ray"]
    assert len(debate.captions) == 2
