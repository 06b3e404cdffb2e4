"""Open-set identification: the log-odds of voice and face matchers, combined into at most one match."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
from scipy.special import expit

from repere.core.analysis import find_overlaps
from repere.core.identity import GalleryPerson, Identity
from repere.core.names import get_name_key
from repere.core.result import Evidence, EvidenceKind
from repere.fusion.base import EXTERNAL_SYSTEM, Matcher
from repere.nlp.phonetic_matching import compute_phonetic_similarity, get_plausibility_key

_SHORTLIST_SIZE = 5  # people for each matcher
_MIN_MODALITY_LOG_ODDS = -5.0  # Bounds the evidence that one modality can give against a person.
_MIN_MARGIN_LOG_ODDS = 1.0  # of the best person over any other
_MAX_MATCH_CONFIDENCE = 0.95
_MAX_SIMULTANEOUS_SECONDS = 0.5  # Two tracks that overlap for longer are different people.


@dataclass(frozen=True)
class GalleryMatch:
    """The `person` that an identity matches, with the `log_odds` summed over the modalities."""

    person: GalleryPerson
    log_odds: float
    evidence: Sequence[Evidence]


def find_gallery_matches(
    identities: Sequence[Identity], matchers: Sequence[Matcher]
) -> list[GalleryMatch | None]:
    """Return the match of each of `identities` among the people of `matchers`, if it is unambiguous."""
    log_odds = {  # each of shape (identities, people)
        matcher: matcher.to_log_odds(
            matcher.compute_scores([identity.get_samples(matcher.modality) for identity in identities])
        )
        for matcher in matchers
    }
    return [
        _match_identity(identity, {matcher: matrix[row_index] for matcher, matrix in log_odds.items()})
        for row_index, identity in enumerate(identities)
    ]


def name_from_gallery(identities: list[Identity], matchers: Sequence[Matcher]) -> list[Identity]:
    """Return `identities` with the unnamed ones named by `matchers`, in order of decreasing log-odds.

    An identity is merged, in place, into one that has the matched name, unless both are on screen at once.
    """
    named = {get_name_key(identity.name): identity for identity in identities if identity.name}
    unnamed = [identity for identity in identities if identity.name is None]
    matches = [
        (match, identity)
        for match, identity in zip(find_gallery_matches(unnamed, matchers), unnamed, strict=True)
        if match and not match.person.is_hidden
    ]
    merged = set()
    for match, identity in sorted(matches, key=lambda pair: -pair[0].log_odds):
        named_identity = named.setdefault(get_name_key(match.person.name), Identity(match.person.name))
        if not _are_on_screen_together(named_identity, identity):
            merged.add(identity)
            named_identity.turns += identity.turns
            named_identity.tracks += identity.tracks
            named_identity.evidence += [*identity.evidence, *match.evidence]
    return [*named.values(), *(identity for identity in unnamed if identity not in merged)]


def _match_identity(identity: Identity, log_odds: Mapping[Matcher, np.ndarray]) -> GalleryMatch | None:
    """Return the match of `identity`, given each matcher's `log_odds` of shape (people,)."""
    shortlist = [
        matcher.people[column] for matcher, row in log_odds.items() for column in _find_top_columns(row)
    ]
    log_odds_by_person = {
        person: {
            matcher: float(row[matcher.columns[person]])
            for matcher, row in log_odds.items()
            if person in matcher.columns
        }
        for person in shortlist
    }
    totals = {person: _combine_log_odds(by_matcher) for person, by_matcher in log_odds_by_person.items()}
    if (best_person := _select_person(totals)) is None:
        return None
    confidence = min(_MAX_MATCH_CONFIDENCE, float(expit(totals[best_person])))
    modality_by_kind = {
        _get_evidence_kind(matcher): matcher.modality
        for matcher, matcher_log_odds in log_odds_by_person[best_person].items()
        if matcher_log_odds > 0
    }
    evidence = []
    for kind, modality in modality_by_kind.items():
        longest_sample = max(identity.get_samples(modality), key=lambda sample: sample.span.duration)
        evidence.append(Evidence(kind, longest_sample.span, confidence))
    return GalleryMatch(best_person, totals[best_person], evidence)


def _are_on_screen_together(first: Identity, second: Identity) -> bool:
    overlaps = find_overlaps([track.span for track in first.tracks], [track.span for track in second.tracks])
    return any(overlap.duration > _MAX_SIMULTANEOUS_SECONDS for _, _, overlap in overlaps)


def _find_top_columns(log_odds: np.ndarray) -> list[int]:
    """Return the indices of the `_SHORTLIST_SIZE` largest `log_odds`, in ascending order of index."""
    if len(log_odds) <= _SHORTLIST_SIZE:
        return list(range(len(log_odds)))
    return sorted(np.argpartition(-log_odds, _SHORTLIST_SIZE)[:_SHORTLIST_SIZE].tolist())


def _combine_log_odds(log_odds_by_matcher: Mapping[Matcher, float]) -> float:
    """Return the sum over the modalities of their mean finite log-odds, or -inf if none is finite."""
    log_odds_by_modality = defaultdict(list)
    for matcher, log_odds in log_odds_by_matcher.items():
        if np.isfinite(log_odds):
            log_odds_by_modality[matcher.modality].append(log_odds)
    if not log_odds_by_modality:
        return -inf
    return sum(
        max(float(np.mean(values)), _MIN_MODALITY_LOG_ODDS) for values in log_odds_by_modality.values()
    )


def _select_person(log_odds: Mapping[GalleryPerson, float]) -> GalleryPerson | None:
    """Return the person that `log_odds` identifies, or None. An accepted hidden person takes precedence."""
    accepted = [person for person, total in log_odds.items() if total > 0]
    if not accepted:
        return None
    if hidden := [person for person in accepted if person.is_hidden]:
        return hidden[0]
    # One face enrolled under two names implies a wrong caption. The scores cannot tell which; support can.
    max_support = max(person.support for person in accepted)
    best_person = max(
        (person for person in accepted if person.support == max_support), key=log_odds.__getitem__
    )
    # A name with a support below 1 was only spoken, and ASR may have transcribed it in several ways.
    asr_variants = [
        person
        for person in accepted
        if person.support == max_support < 1 and compute_phonetic_similarity(person.name, best_person.name)
    ]
    if len(asr_variants) > 1:
        best_person = max(asr_variants, key=lambda person: get_plausibility_key(person.name))
    for competitor in log_odds:
        if get_name_key(competitor.name) == get_name_key(best_person.name) or competitor in asr_variants:
            continue
        is_conflicting = competitor in accepted and max_support < inf
        is_within_margin = log_odds[best_person] - log_odds[competitor] < _MIN_MARGIN_LOG_ODDS
        if competitor.support >= max_support and (is_conflicting or is_within_margin):
            return None
    return best_person


def _get_evidence_kind(matcher: Matcher) -> EvidenceKind:
    if matcher.system == EXTERNAL_SYSTEM:
        return "identified"
    return "known_voice" if matcher.modality == "speaker" else "known_face"
