"""The targets to be named, their candidate names, and the updates that set the candidates' features."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from repere.core.identity import GalleryPerson, Turn
from repere.core.names import get_name_key
from repere.core.result import Evidence
from repere.fusion.log_linear.constraints import PersonGroup
from repere.fusion.log_linear.features.table import Feature
from repere.nlp.phonetic_matching import compute_phonetic_similarity, get_plausibility_key


@dataclass
class Candidate:
    """One possible name of a target."""

    name: str
    features: np.ndarray = field(default_factory=lambda: np.zeros(len(Feature)))
    """Indexed by `Feature`."""
    evidence: list[Evidence] = field(default_factory=list)
    """The spoken-name and recognition evidence. That of captions is on the groups."""
    caption_count: int = 0
    """On bare timelines, the number of captions with this name that belong to the target's voice."""


@dataclass(eq=False)
class NamingTarget:
    """A group of turns and tracks that receives at most one name."""

    group: PersonGroup
    voice_key: Hashable
    """Shared by the turns of one speaker cluster. Unnamed targets with the same key remain one person."""
    candidates: dict[str, Candidate] = field(default_factory=dict)
    """By name key."""

    def add_name(self, name: str) -> Candidate:
        """Return the candidate for `name`, which is created if it does not exist."""
        name_key = get_name_key(name)
        if name_key not in self.candidates:
            self.candidates[name_key] = Candidate(name)
        return self.candidates[name_key]

    def add_gallery_person(self, person: GalleryPerson) -> Candidate:
        """Return the candidate for `person`, reusing one whose name is an OCR or ASR variant of theirs.

        The reused candidate takes the gallery's spelling, unless several captions confirm its own, or both
        names were only spoken and its own is more plausible.
        """
        name_key = get_name_key(person.name)
        if name_key not in self.candidates and (variant_key := self._find_variant_key(person.name)):
            variant = self.candidates[variant_key]
            are_both_spoken = person.support < 1 and not variant.caption_count
            if variant.caption_count > 1 or (
                are_both_spoken and get_plausibility_key(variant.name) > get_plausibility_key(person.name)
            ):
                return variant
            self.candidates[name_key] = replace(self.candidates.pop(variant_key), name=person.name)
        return self.add_name(person.name)

    def _find_variant_key(self, name: str) -> str | None:
        for name_key, candidate in self.candidates.items():
            is_assigned = candidate.features[Feature.CAPTION_ASSIGNED]
            if not is_assigned and compute_phonetic_similarity(candidate.name, name):
                return name_key
        return None


class TargetTurn(NamedTuple):
    """A turn, with the target that contains it."""

    turn: Turn
    target: NamingTarget


class CandidateUpdate(NamedTuple):
    """Feature values and evidence for one candidate of `target`, which is created if it does not exist."""

    target: NamingTarget
    person: str | GalleryPerson
    """A name, or a recognised person, who may replace a variant of their name."""
    features: Mapping[Feature, float]
    evidence: Sequence[Evidence] = ()
    caption_count: int | None = None
    """None leaves `Candidate.caption_count` unchanged."""


def apply_updates(updates: Iterable[CandidateUpdate]) -> None:
    """Apply `updates` to their targets in order. A later value of a feature overwrites an earlier one."""
    # Materialised first, because a generator of updates may be iterating over the candidates.
    for target, person, features, evidence, caption_count in list(updates):
        candidate = target.add_name(person) if isinstance(person, str) else target.add_gallery_person(person)
        for feature, value in features.items():
            candidate.features[feature] = value
        candidate.evidence += evidence
        if caption_count is not None:
            candidate.caption_count = caption_count
