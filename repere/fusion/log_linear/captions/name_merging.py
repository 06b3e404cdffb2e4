"""Merging of the OCR variants and short forms of a name into one spelling."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from scipy.cluster.hierarchy import DisjointSet

from repere.core.names import get_word_keys, has_same_glyphs, is_ocr_variant, select_best_spelling
from repere.fusion.log_linear.captions.assignment import CaptionAssignment

_AssignmentsByName = Mapping[str, Sequence[CaptionAssignment]]


def merge_name_variants(assignments: Sequence[CaptionAssignment]) -> list[CaptionAssignment]:
    """Return `assignments` with all variants of one person's name replaced by its best full spelling."""
    assignments_by_name: dict[str, list[CaptionAssignment]] = defaultdict(list)
    for assignment in assignments:
        assignments_by_name[assignment.name].append(assignment)
    variant_sets = DisjointSet(assignments_by_name)
    for first, second in combinations(assignments_by_name, 2):
        if _are_variants(first, second, assignments_by_name) and not any(
            _are_different_people(first_variant, second_variant, assignments_by_name)
            for first_variant in variant_sets.subset(first)
            for second_variant in variant_sets.subset(second)
        ):
            variant_sets.merge(first, second)
    best_spellings: dict[str, str] = {}
    for variants in variant_sets.subsets():
        seconds_by_full_name = {
            name: sum(assignment.caption.span.duration for assignment in assignments_by_name[name])
            for name in sorted(variants)
            if not any(_is_short_form(name, other_name) for other_name in variants)
        }
        best_spellings |= dict.fromkeys(variants, select_best_spelling(seconds_by_full_name))
    return [replace(assignment, name=best_spellings[assignment.name]) for assignment in assignments]


def _are_variants(first: str, second: str, assignments_by_name: _AssignmentsByName) -> bool:
    """Return whether the names are OCR variants, or a short and a full form that share a cluster."""
    if is_ocr_variant(first, second):
        return True
    if not (_is_short_form(first, second) or _is_short_form(second, first)):
        return False
    first_faces, first_voices = _get_clusters(assignments_by_name[first])
    second_faces, second_voices = _get_clusters(assignments_by_name[second])
    return bool(first_faces & second_faces or first_voices & second_voices)


def _are_different_people(first: str, second: str, assignments_by_name: _AssignmentsByName) -> bool:
    """Return whether the names must not be merged.

    `Mario Rossi` and `Maria Rossi` are as close as two OCR variants, so only their clusters separate them.
    """
    if has_same_glyphs(first, second):
        return False
    if not (is_ocr_variant(first, second) or _is_short_form(first, second) or _is_short_form(second, first)):
        return True
    if any(
        first_assignment.caption is second_assignment.caption
        for first_assignment in assignments_by_name[first]
        for second_assignment in assignments_by_name[second]
    ):
        return True
    first_faces, first_voices = _get_clusters(assignments_by_name[first])
    second_faces, second_voices = _get_clusters(assignments_by_name[second])
    if first_faces and second_faces:
        return not first_faces & second_faces
    return (
        bool(first_voices and second_voices)
        and not first_voices & second_voices
        and not has_same_glyphs(get_word_keys(first)[0], get_word_keys(second)[0])
    )


def _get_clusters(assignments: Sequence[CaptionAssignment]) -> tuple[set[str], set[str]]:
    """Return the face clusters and the speaker clusters of `assignments`."""
    face_clusters = {assignment.track.cluster for assignment in assignments if assignment.track}
    speaker_clusters = {turn.cluster for assignment in assignments for turn in assignment.turns}
    return face_clusters, speaker_clusters


def _is_short_form(short_name: str, full_name: str) -> bool:
    """Return whether `short_name` omits words of `full_name`, as `Kimberly Hart` of `Kimberly J. Hart`."""
    return set(get_word_keys(short_name)) < set(get_word_keys(full_name))
