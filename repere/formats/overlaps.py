"""The spans of a result in which several people speak at once."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from pyannote.core import Segment

from repere.core.result import Result


class SpeechOverlap(NamedTuple):
    """A maximal `span` in which the same two or more people speak."""

    span: Segment
    person_indices: tuple[int, ...]
    """Ascending indices in `Result.people`."""


def find_speech_overlaps(result: Result) -> list[SpeechOverlap]:
    """Return the overlaps of `result` in chronological order, with times rounded to milliseconds.

    Two turns of one person are not an overlap.
    """
    count_changes_by_time: dict[float, Counter[int]] = defaultdict(Counter)
    for person_index, person in enumerate(result.people):
        for turn in person.turns:
            count_changes_by_time[round(turn.start, 3)][person_index] += 1
            count_changes_by_time[round(turn.end, 3)][person_index] -= 1
    overlaps: list[SpeechOverlap] = []
    active_turn_counts = Counter[int]()
    for start, end in pairwise(sorted(count_changes_by_time)):
        active_turn_counts += count_changes_by_time[start]  # removes the counts that reach 0
        if len(person_indices := tuple(sorted(active_turn_counts))) > 1:
            if overlaps and overlaps[-1].span.end == start and overlaps[-1].person_indices == person_indices:
                start = overlaps.pop().span.start
            overlaps.append(SpeechOverlap(Segment(start, end), person_indices))
    return overlaps
