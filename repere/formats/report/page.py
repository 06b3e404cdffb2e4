"""Rendering of the HTML report and index, which are self-contained apart from the linked video."""

import base64
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from repere.core.corrections import Correction
from repere.core.result import Person, Result
from repere.formats.json_result import subsample_boxes
from repere.formats.overlaps import find_speech_overlaps
from repere.formats.warnings import list_warnings

_TICK_INTERVALS_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MAX_TICK_INTERVAL_COUNT = 8
_MAX_TICK_POSITION_FRACTION = 0.96  # of the axis; a later label would overflow
_REVIEW_CONFIDENCE_THRESHOLD = 0.8  # People below it are listed for review, and appearances shaded.


def format_html(result: Result, media_url: str, previous_corrections: Sequence[Correction] = ()) -> str:
    """Return the report of `result`, which plays the recording at `media_url`.

    The corrections file that the page saves starts with `previous_corrections`.
    """
    duration_seconds = max(result.duration, 0.1)
    rows = list(enumerate(result.people))
    main_rows = [(index, person) for index, person in rows if person.is_participant]
    review_rows = [(index, person) for index, person in main_rows if _needs_review(person)]
    overlaps = find_speech_overlaps(result)
    template = _get_environment().get_template("page.html")
    return template.render(
        result=result,
        source=result.analysis.source,
        media_url=media_url,
        duration_seconds=duration_seconds,
        tick_times=_compute_tick_times(duration_seconds),
        overlaps=[
            (span, [result.people[index].label for index in person_indices])
            for span, person_indices in overlaps
        ],
        overlap_seconds=sum(overlap.span.duration for overlap in overlaps),
        warnings=list_warnings(result),
        has_doubtful_appearances=any(map(_count_doubtful_appearances, result.people)),
        main_rows=main_rows,
        collapsed_rows=[(index, person) for index, person in rows if not person.is_participant],
        review_rows=sorted(review_rows, key=lambda row: -row[1].speaking_time - row[1].screen_time),
        player_data=_build_player_data(result, duration_seconds),
        review_data=_build_review_data(result, previous_corrections),
    )


def format_index_html(people: Sequence[Sequence[object]], summaries: Sequence[object]) -> str:
    """Return the index page of an output directory.

    `people` has a row for each person, which lists their `IndexEntry` in each show. `summaries` has the
    `ShowSummary` of each show.
    """
    return _get_environment().get_template("index.html").render(people=people, summaries=summaries)


def format_duration(seconds: float) -> str:
    """Return `seconds` as `M:SS`, or as `H:MM:SS` from one hour."""
    minutes, remainder_seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}:{minutes % 60:02}:{remainder_seconds:02}"
    return f"{minutes}:{remainder_seconds:02}"


def select_portrait(person: Person) -> bytes:
    """Return the JPEG portrait of the appearance of `person` with the largest duration times face height.

    An inset is the last choice. The result is empty if `person` has no face track.
    """
    scored_portraits = [
        (not face.is_inset, appearance.span.duration * appearance.box.height, face.portrait)
        for appearance in person.appearances
        if (face := appearance.face)
    ]
    return max(scored_portraits, default=(False, 0, b""))[2]


def _is_doubtful(confidence: float | None) -> bool:
    return confidence is not None and float(confidence) < _REVIEW_CONFIDENCE_THRESHOLD


def _count_doubtful_appearances(person: Person) -> int:
    """Return how many turns and face tracks of `person` are doubtful."""
    confidences = [confidence for _, confidence in person.iter_turns()]
    confidences += [appearance.confidence for appearance in person.appearances]
    return sum(map(_is_doubtful, confidences))


def _needs_review(person: Person) -> bool:
    if person.hidden or person.status == "confirmed" or not (person.turns or person.appearances):
        return False
    return (person.confidence or 0) < _REVIEW_CONFIDENCE_THRESHOLD


def _compute_tick_times(duration_seconds: float) -> range:
    interval_seconds = next(
        (
            seconds
            for seconds in _TICK_INTERVALS_SECONDS
            if duration_seconds / seconds <= _MAX_TICK_INTERVAL_COUNT
        ),
        3600 * int(duration_seconds // (3600 * _MAX_TICK_INTERVAL_COUNT) + 1),
    )
    return range(0, int(_MAX_TICK_POSITION_FRACTION * duration_seconds) + 1, interval_seconds)


def _build_player_data(result: Result, duration_seconds: float) -> dict[str, Any]:
    """Return the input of player.js.

    A turn is a person index, a start, an end and whether it is doubtful. A track adds its boxes.
    """
    turns = [
        [index, round(turn.start, 3), round(turn.end, 3), _is_doubtful(confidence)]
        for index, person in enumerate(result.people)
        for turn, confidence in person.iter_turns()
    ]
    face_tracks = [
        [
            index,
            round(appearance.span.start, 3),
            round(appearance.span.end, 3),
            _is_doubtful(appearance.confidence),
            subsample_boxes(face),
        ]
        for index, person in enumerate(result.people)
        for appearance in person.appearances
        if (face := appearance.face)
    ]
    labels = [person.label for person in result.people]
    return {"durationSeconds": duration_seconds, "labels": labels, "turns": turns, "faceTracks": face_tracks}


def _build_review_data(result: Result, previous_corrections: Sequence[Correction]) -> dict[str, Any]:
    """Return the input of review.js. Corrections and people have the keys of the corrections file."""
    source = result.analysis.source
    return {
        "uri": result.uri,
        "videoDigest": source.digest if source else "",
        "previousCorrections": [correction.model_dump() for correction in previous_corrections],
        "people": [
            Correction.from_person(person).model_dump() | {"name": person.name} for person in result.people
        ],
    }


def _format_jpeg_url(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("repere.formats.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_duration": format_duration,
        "format_jpeg_url": _format_jpeg_url,
        "select_portrait": select_portrait,
        "count_doubtful_appearances": _count_doubtful_appearances,
    }
    environment.tests["doubtful"] = _is_doubtful
    return environment
