"""Tracked text lines are grouped into captions."""

import numpy as np
import pytest
from pyannote.core import Segment

from avcore.media.frame import encode_jpeg
from repere.core.geometry import FULL_FRAME, Box
from repere.written.captions import classify_lines
from repere.written.name_extraction import get_default_extractor
from repere.written.overlay.appearance import Appearance
from repere.written.overlay.cues import ShowContext
from repere.written.tracking import TextLine

FRAME_JPEG = encode_jpeg(np.zeros((360, 640, 3), np.uint8))


def make_line(
    text, start_seconds, end_seconds, left=0.1, top=0.8, height=0.05, confidence=0.99, **appearance
):
    box = Box(left, top, left + 0.2, top + height)
    span = Segment(start_seconds, end_seconds)
    return TextLine(span, box, text, confidence, FRAME_JPEG, Appearance(**appearance))


def classify(*lines, cut_times=()):
    """Return the output for `lines` in a video of 100 s."""
    return classify_lines(lines, ShowContext(cut_times, FULL_FRAME, 100), get_default_extractor())


def list_names(*lines, cut_times=()):
    return [name for caption in classify(*lines, cut_times=cut_times).captions for name in caption.names]


def list_captions(*lines, cut_times=()):
    captions = classify(*lines, cut_times=cut_times).captions
    return [(caption.lines, *caption.span) for caption in captions]


def test_simultaneous_lines_form_one_caption_only_if_they_are_adjacent():
    role_line, distant_line = make_line("Nurse", 1, 4, top=0.85), make_line("Tom Baker", 1, 4, left=0.6)
    assert list_captions(make_line("Ann Lee", 1, 4), role_line, distant_line) == [
        (("Ann Lee", "Nurse"), 1, 4),
        (("Tom Baker",), 1, 4),
    ]


def test_fragments_with_a_short_gap_form_one_caption():
    fragments = make_line("Ann Leeson", 1, 3), make_line("Ann Leeson", 3.5, 6)
    assert list_captions(*fragments) == [(("Ann Leeson",), 1, 6)]


def test_a_name_that_persists_over_many_shots_is_a_logo():
    assert list_captions(make_line("Tom Baker", 0, 90), cut_times=range(0, 90, 8)) == []
    assert list_captions(make_line("Tom Baker", 0, 90), cut_times=[0]) == [(("Tom Baker",), 0, 90)]


def test_a_poster_at_head_height_names_nobody():
    output = classify(make_line("Martin Oakley", 10, 15, top=0.3), cut_times=[10, 15])
    assert not output.captions
    assert [line.decision for line in output.text_lines] == ["scene"]


@pytest.mark.parametrize("cut_times", [[5, 20], [10, 12, 15]], ids=["within_shot", "across_cut"])
def test_a_name_at_head_height_that_is_independent_of_the_cuts_is_a_caption(cut_times):
    assert list_names(make_line("Martin Oakley", 10, 15, top=0.3), cut_times=cut_times) == ["Martin Oakley"]


def test_level_plates_of_a_split_screen_are_captions():
    plates = make_line("Ann Lee", 10, 15, top=0.4), make_line("Tom Baker", 10, 15, left=0.6, top=0.4)
    assert list_names(*plates, cut_times=[10, 15]) == ["Ann Lee", "Tom Baker"]


def test_text_that_moves_with_the_camera_names_nobody():
    assert list_names(make_line("Martin Oakley", 10, 15, drift_pixels=0.6)) == []
    assert (
        list_names(
            *(
                make_line("Martin Oakley", 10 + 2 * step, 11 + 2 * step, left=0.1 + 0.05 * step)
                for step in range(3)
            )
        )
        == []
    )


def test_a_programme_title_names_nobody():
    title, name = (
        make_line("THE REPORT", 10, 15, top=0.4, height=0.25),
        make_line("Jon Scott", 10, 15, top=0.66),
    )
    assert list_names(title, name, cut_times=[10, 15]) == []


@pytest.mark.parametrize(
    "texts", [["Thank you, Martin Oakley."], ["Martin Oakley."], ["Martin Oakley", "is here."]]
)
def test_burnt_in_subtitles_name_nobody(texts):
    output = classify(
        *(make_line(text, 1, 4, left=0.4, top=0.8 + 0.05 * row) for row, text in enumerate(texts))
    )
    assert {line.decision for line in output.text_lines} == {"subtitle"}


def test_a_bare_name_at_the_position_of_subtitles_names_nobody():
    subtitles = [make_line("and so it went on.", start, start + 2, left=0.4) for start in (0, 10, 20)]
    assert list_names(*subtitles, make_line("Martin Oakley", 30, 33, left=0.4)) == []
    assert list_names(make_line("Martin Oakley", 30, 33, left=0.4)) == ["Martin Oakley"]


def test_crew_credits_at_the_end_name_nobody():
    assert list_names(make_line("Martin Oakley", 95, 99, is_on_blank_frame=True)) == []
    crew = ("Ann Lee", 0.05), ("Tom Baker", 0.4), ("Martin Oakley", 0.75)
    assert list_names(*(make_line(name, 95, 99, left=left) for name, left in crew)) == []
    assert list_names(make_line("Martin Oakley", 95, 99)) == ["Martin Oakley"]


def test_a_logo_on_another_background_is_not_part_of_the_row():
    logo, name = (
        make_line("today", 1, 4),
        make_line("Ann Lee", 1, 4, left=0.31, background_rgb=(255, 255, 255)),
    )
    assert list_captions(logo, name) == [(("Ann Lee",), 1, 4)]


def test_a_clock_in_the_line_of_a_name_is_removed():
    fragments = [make_line(f"Nora Whitfield 10:00:0{second}", second, second + 0.9) for second in range(1, 4)]
    assert list_captions(*fragments) == [(("Nora Whitfield",), 1, 3.9)]


def test_a_headline_in_the_box_of_a_name_is_not_a_longer_name():
    assert list_names(make_line("Manuel Pineda", 1, 4), make_line("Manuel Pineda Vuelve", 6, 12)) == [
        "Manuel Pineda"
    ]


def test_confident_captions_teach_the_name_position():
    bare_name = make_line("Martin Oakley", 30, 35, top=0.3)
    caption = make_line("Ann Lee", 1, 8, top=0.3), make_line("Reporter", 1, 8, top=0.35)
    assert list_names(bare_name, cut_times=[4, 30, 35]) == []
    assert list_names(*caption, bare_name, cut_times=[4, 30, 35]) == ["Ann Lee", "Martin Oakley"]


def test_a_damaged_reading_is_kept_apart_from_the_captions():
    output = classify(make_line("VLECASTRO", 1, 4, confidence=0.8, is_small=True))
    assert not output.captions
    assert not output.timeline
    assert [caption.names[0].upper() for caption in output.damaged_captions] == ["VLECASTRO"]
