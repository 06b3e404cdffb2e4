"""Features of gallery matches and of an external speaker identification."""

from collections.abc import Iterator, Sequence

import numpy as np

from repere.core.identity import GalleryPerson
from repere.core.names import get_name_key
from repere.core.result import Evidence
from repere.fusion.base import Matcher
from repere.fusion.gallery_scoring import find_gallery_matches
from repere.fusion.log_linear.candidates import CandidateUpdate, NamingTarget
from repere.fusion.log_linear.features.table import Feature
from repere.fusion.log_linear.propagation import MIN_RELIABLE_CONFIDENCE

_MIN_IDENTIFIED_FRACTION = 0.2  # of a target's speech, for an external name to become a candidate
_MAX_GALLERY_LOG_ODDS = 6
_GALLERY_LOG_ODDS_SCALE = 3


def compute_external_id_features(
    targets: Sequence[NamingTarget], people: Sequence[GalleryPerson], fractions: np.ndarray
) -> Iterator[CandidateUpdate]:
    """Yield `EXTERNAL_ID` and its evidence.

    `fractions` has shape (targets, people): the fraction of each target's speech identified as each person.
    """
    for target, target_fractions in zip(targets, fractions, strict=True):
        person_count = _estimate_person_count(target)
        for column in np.flatnonzero(target_fractions > _MIN_IDENTIFIED_FRACTION):
            features = {Feature.EXTERNAL_ID: target_fractions[column] / person_count}
            evidence = Evidence("identified", target.group.turns[0].span, 0.0)
            yield CandidateUpdate(target, people[int(column)], features, [evidence])


def compute_other_external_id_features(
    targets: Sequence[NamingTarget], fractions: np.ndarray
) -> Iterator[CandidateUpdate]:
    """Yield `OTHER_EXTERNAL_ID` for every candidate of `targets`, once `fractions` has set `EXTERNAL_ID`."""
    for target, target_fractions in zip(targets, fractions, strict=True):
        total_fraction = target_fractions.clip(0).sum() / _estimate_person_count(target)
        for candidate in target.candidates.values():
            other_fraction = total_fraction - candidate.features[Feature.EXTERNAL_ID]
            yield CandidateUpdate(target, candidate.name, {Feature.OTHER_EXTERNAL_ID: other_fraction})


def compute_gallery_features(
    targets: Sequence[NamingTarget], matchers: Sequence[Matcher]
) -> Iterator[CandidateUpdate]:
    """Yield the features and evidence of each of `targets` that `matchers` recognise.

    A match adds no new name to a target that has a reliable caption, and hidden people are never candidates.
    """
    matches = find_gallery_matches([target.group for target in targets], matchers)
    for target, match in zip(targets, matches, strict=True):
        if match is None or match.person.is_hidden:
            continue
        has_reliable_caption = any(
            evidence.caption and evidence.confidence >= MIN_RELIABLE_CONFIDENCE
            for evidence in target.group.evidence
        )
        if not has_reliable_caption or get_name_key(match.person.name) in target.candidates:
            scaled_log_odds = min(match.log_odds, _MAX_GALLERY_LOG_ODDS) / _GALLERY_LOG_ODDS_SCALE
            features = {Feature.GALLERY_MATCH: 2.0, Feature.GALLERY_LOG_ODDS: scaled_log_odds}
            yield CandidateUpdate(target, match.person, features, match.evidence)


def _estimate_person_count(target: NamingTarget) -> float:
    """Return the number of names captioned on the target's voice, and at least 1.

    An external identification labels a whole cluster, so it is weaker evidence if that has several people.
    """
    return max(
        1, sum(candidate.features[Feature.CAPTION_ON_VOICE] for candidate in target.candidates.values())
    )
