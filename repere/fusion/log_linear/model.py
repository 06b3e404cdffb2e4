"""The default fusion: a log-linear model over each target's candidate names, and its weight files."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import softmax

from avcore.errors import FileError
from avcore.io.serialization import RecordFormat
from avcore.io.tensor_file import TensorFormat
from avcore.options import Probability, options
from repere.core.analysis import Analysis
from repere.core.identity import Identity, Member, Track, Turn, group_by_cluster
from repere.core.names import get_name_key, is_full_name
from repere.core.result import Evidence, get_status
from repere.fusion.base import Context
from repere.fusion.caption_repair import compute_contradiction_factor
from repere.fusion.log_linear.candidates import Candidate, NamingTarget
from repere.fusion.log_linear.constraints import EmbeddingConstraints, PersonGroup
from repere.fusion.log_linear.features.membership import (
    FITTED_WEIGHTS,
    MemberFeature,
    compute_membership_probabilities,
)
from repere.fusion.log_linear.features.table import STORED_FEATURE_NAMES, Feature
from repere.fusion.log_linear.targets import build_targets

# The record is one mapping from the values of `STORED_FEATURE_NAMES` to floats.
_WEIGHTS_FORMAT = RecordFormat(TensorFormat("repere-decision", 1))
_BUNDLED_WEIGHTS_PATH = Path(__file__).parents[2] / "weights" / "decision.safetensors"
# The video and transcript features were trained on synthetic shows, which have no OCR errors and no
# misleading mentions, so the model is overconfident.
_MAX_CONFIDENCE = 0.99
_MAX_SPOKEN_NAME_CONFIDENCE = 0.85
_MAX_SINGLE_WORD_CONFIDENCE = 0.85  # A caption of one word is often a part of a name, or no name.
_CAPTION_ERROR_FRACTION = 0.6  # of 1 - the confidence of a caption's assignment: the rate of wrong names
_CORROBORATED_ERROR_FRACTION = 0.5  # of that rate, if a spoken name or a recognition agrees

_MembershipWeights = Annotated[
    tuple[Annotated[float, Field(allow_inf_nan=False)], ...],
    Field(min_length=len(MemberFeature), max_length=len(MemberFeature)),
]


class _Proposal(NamedTuple):
    target: NamingTarget
    candidate: Candidate
    probability: float


@options
class LogLinearFusion:
    """Names people from captions, spoken names, roles and recognition, with a probability for each name."""

    stored_name: ClassVar[str] = "decision"
    has_cross_show_enrolment: ClassVar[bool] = True

    model: Path | None = None
    """A weight file from experiment=repere_decision; by default, the bundled weights."""
    floor: Probability = 0.5
    """The probability that a name must exceed for a turn or a face track, in a media file."""
    timeline_floor: Probability = 0.3
    """The same for bare timelines, where a turn has less evidence and more competing names."""
    membership_weights: _MembershipWeights = FITTED_WEIGHTS
    """The weights of the model of whether a turn or track belongs to its person, by `MemberFeature`."""

    def __call__(self, analysis: Analysis, context: Context) -> list[Identity]:
        """Return the people of `analysis`. Raise `FileError` if `model` is not a valid weight file."""
        weights = read_weights(self.model) if self.model else _read_bundled_weights()
        floor = self.floor if analysis.has_descriptors else self.timeline_floor
        targets, groups = build_targets(analysis, context)
        proposals = [
            proposal
            for target in targets
            if not any(track.face and track.face.is_inset for track in target.group.tracks)
            for proposal in _score_candidates(target, weights)
            if proposal.probability > floor
        ]
        constraints = EmbeddingConstraints.from_analysis(analysis)
        people, unnamed_people = _assign_names(targets, groups, proposals, constraints)
        for person, accepted in people.items():
            max_confidence = _compute_max_confidence(person, analysis)
            person.confidence = min(max_confidence, _compute_mean_probability(accepted))
            for target, _, probability in accepted:
                memberships = (
                    compute_membership_probabilities(target.group, constraints, self.membership_weights)
                    if analysis.has_descriptors
                    else dict.fromkeys(target.group.members, 1.0)
                )
                for member, membership in memberships.items():
                    person.member_confidences[member] = min(max_confidence, probability) * membership
            if analysis.has_descriptors:
                unnamed_people += _detach_doubtful_members(person, floor)
        return [
            *(person for person in people if person.members or person.evidence),
            *unnamed_people,
        ]


def read_weights(path: Path) -> np.ndarray:
    """Return the weights in the file at `path`, indexed by `Feature`. An absent feature has weight 0."""
    weights_by_name = _WEIGHTS_FORMAT.read(path)
    if not weights_by_name.keys() <= set(STORED_FEATURE_NAMES.values()):
        raise FileError(path, "has features that this release lacks")
    return np.array([weights_by_name.get(STORED_FEATURE_NAMES[feature], 0.0) for feature in Feature])


def write_weights(path: Path, weights: Mapping[Feature, float]) -> None:
    """Write `weights`, which may omit features, to `path`."""
    _WEIGHTS_FORMAT.write(
        path, {STORED_FEATURE_NAMES[feature]: weight for feature, weight in weights.items()}
    )


@cache
def _read_bundled_weights() -> np.ndarray:
    return read_weights(_BUNDLED_WEIGHTS_PATH)


def _score_candidates(target: NamingTarget, weights: np.ndarray) -> list[_Proposal]:
    """Return the softmax over the candidates of `target` and a "no name" class, whose logit is 0."""
    candidates = [target.candidates[name_key] for name_key in sorted(target.candidates)]
    probabilities = softmax([0.0, *(candidate.features @ weights for candidate in candidates)])[1:]
    return [
        _Proposal(target, candidate, probability)
        for candidate, probability in zip(candidates, probabilities.tolist(), strict=True)
    ]


def _assign_names(
    targets: Sequence[NamingTarget],
    groups: Sequence[PersonGroup],
    proposals: Sequence[_Proposal],
    constraints: EmbeddingConstraints,
) -> tuple[dict[PersonGroup, list[_Proposal]], list[Identity]]:
    """Accept `proposals` greedily: names that propagation assigned first, then by decreasing probability.

    Return each named person with their accepted proposals, and the unnamed people.
    """
    people = {get_name_key(group.name): PersonGroup(group.name) for group in groups if group.name}
    accepted_by_key: dict[str, list[_Proposal]] = defaultdict(list)
    unnamed_targets = dict.fromkeys(targets)
    for proposal in sorted(
        proposals,
        key=lambda proposal: (
            not proposal.candidate.features[Feature.CAPTION_ASSIGNED],
            -proposal.probability,
        ),
    ):
        name_key = get_name_key(proposal.candidate.name)
        person = people.get(name_key) or PersonGroup(proposal.candidate.name)
        if proposal.target in unnamed_targets and _is_compatible(person, proposal, constraints):
            del unnamed_targets[proposal.target]
            people[name_key] = person
            person.merge(_strip_captions(proposal.target.group))
            person.evidence += _get_evidence(proposal)
            accepted_by_key[name_key].append(proposal)

    for group in groups:
        if group.name:
            _add_caption_evidence(people[get_name_key(group.name)], group)
    for person in people.values():
        person.evidence = list(
            {(evidence.kind, evidence.span): evidence for evidence in person.evidence}.values()
        )
    unnamed_people: dict[Hashable, PersonGroup] = defaultdict(PersonGroup)
    for target in unnamed_targets:
        unnamed_people[target.voice_key].merge(_strip_captions(target.group))
    return {person: accepted_by_key[key] for key, person in people.items()}, [*unnamed_people.values()]


def _is_compatible(person: PersonGroup, proposal: _Proposal, constraints: EmbeddingConstraints) -> bool:
    """Return whether the target is never seen or heard with `person`, and has a similar face and voice."""
    group = proposal.target.group
    if not person.simultaneous_members.isdisjoint(group.members):
        return False
    # Two views of a person can be far apart and each still match the gallery.
    return bool(proposal.candidate.features[Feature.GALLERY_MATCH]) or not constraints.are_different(
        person, group
    )


def _strip_captions(group: PersonGroup) -> PersonGroup:
    """Return a copy of `group` without its name and caption evidence."""
    return replace(
        group, name=None, evidence=[evidence for evidence in group.evidence if not evidence.caption]
    )


def _get_evidence(proposal: _Proposal) -> list[Evidence]:
    """Return the evidence of `proposal` other than captions, with its probability as the confidence."""
    target, candidate, probability = proposal
    has_caption = candidate.features[Feature.CAPTION_ASSIGNED] or candidate.features[Feature.CAPTION_ON_VOICE]
    if not (candidate.evidence or has_caption):
        return [Evidence("presenter", target.group.turns[0].span, probability)]
    return [replace(evidence, confidence=probability) for evidence in candidate.evidence]


def _add_caption_evidence(person: PersonGroup, group: PersonGroup) -> None:
    """Add the captions of `group` to `person`, marked as unplaced if `person` has no turns or tracks."""
    has_members = bool(person.turns or person.tracks)
    person.evidence += [
        evidence if has_members else replace(evidence, kind="unplaced", confidence=0.0)
        for evidence in group.evidence
        if evidence.caption
    ]


def _compute_mean_probability(proposals: Sequence[_Proposal]) -> float:
    """Return the duration-weighted mean probability of the accepted `proposals`."""
    if not proposals:
        return 0.0
    probabilities = np.array([proposal.probability for proposal in proposals])
    seconds = np.array(
        [sum(member.span.duration for member in proposal.target.group.members) for proposal in proposals]
    )
    return float(np.average(probabilities, weights=seconds + 1e-6))


def _compute_max_confidence(person: PersonGroup, analysis: Analysis) -> float:
    """Return the bound that the source of the name of `person` puts on its probability."""
    if get_status(person.evidence) == "heard":
        spans = [turn.span for turn in person.turns]
        factor = compute_contradiction_factor(person.name or "", spans, analysis.damaged_captions)
        return factor * _MAX_SPOKEN_NAME_CONFIDENCE
    error_rates = [
        max(_CAPTION_ERROR_FRACTION * (1 - evidence.confidence), 1 - evidence.caption.confidence)
        for evidence in person.evidence
        if evidence.caption and evidence.kind != "unplaced"
    ]
    if not (error_rates and analysis.has_descriptors):
        return _MAX_CONFIDENCE
    is_corroborated = any(not evidence.caption and evidence.kind != "link" for evidence in person.evidence)
    error_rate = min(error_rates) * (_CORROBORATED_ERROR_FRACTION if is_corroborated else 1)
    max_confidence = _MAX_CONFIDENCE if is_full_name(person.name or "") else _MAX_SINGLE_WORD_CONFIDENCE
    return min(max_confidence, 1 - error_rate)


def _detach_doubtful_members(person: PersonGroup, floor: float) -> list[Identity]:
    """Remove the members of `person` whose confidence is at most `floor`, and return them as unnamed."""
    doubtful: set[Member] = {
        member for member, confidence in person.member_confidences.items() if confidence <= floor
    }
    if not doubtful:
        return []
    if len(doubtful) == len(person.members):
        links = [evidence for evidence in person.evidence if evidence.kind == "link"]
        unnamed_people = [Identity(None, person.turns, person.tracks, links)]
        person.confidence = 0.0
        person.evidence = [
            replace(evidence, kind="unplaced", confidence=0.0)
            for evidence in person.evidence
            if evidence.caption
        ]
    else:
        unnamed_people = [
            Identity(
                None,
                [member for member in cluster if isinstance(member, Turn)],
                [member for member in cluster if isinstance(member, Track)],
            )
            for cluster in group_by_cluster(member for member in person.members if member in doubtful)
        ]
    person.turns = [turn for turn in person.turns if turn not in doubtful]
    person.tracks = [track for track in person.tracks if track not in doubtful]
    for member in doubtful:
        del person.member_confidences[member]
    return unnamed_people
