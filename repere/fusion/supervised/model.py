"""The supervised fusion of Bredin et al., 4.1 (Ss and Hs), and the file format of its models."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pyannote.core import Segment
from pydantic import Field
from scipy.optimize import linear_sum_assignment

from avcore.errors import ModelError
from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from avcore.options import options
from repere.core.analysis import Analysis
from repere.core.identity import Identity, Member, Turn, get_tracks, get_turns
from repere.core.names import get_name_key
from repere.core.result import Evidence
from repere.fusion.base import Context
from repere.fusion.cooccurrence import Cooccurrence
from repere.fusion.supervised.classifiers import Classifier, NaiveBayesTree, ShallowNetwork, TreeEnsemble
from repere.fusion.supervised.features import SegmentHypotheses, build_hypotheses

_BUNDLED_MODEL_DIRECTORY = Path(__file__).parents[2] / "weights"
_MAX_ADJACENT_GAP_SECONDS = 1e-5


class NamePrediction(NamedTuple):
    """The `name` predicted for the part `span` of the turn or track `member`."""

    member: Member
    span: Segment
    name: str
    probability: float


@dataclass(frozen=True)
class FusionModel:
    """The trained parameters of `Supervised`."""

    system_modalities: Mapping[str, str]
    """The modality of each system whose scores are features, in the order of the features."""
    classifiers: Mapping[str, Classifier]
    """By task: "speaker" or "head"."""


FUSION_MODEL_FORMAT = RecordFormat(
    TensorFormat("repere-fusion", 1),
    [
        RecordSchema(
            "FusionModel", FusionModel, {"systems": "system_modalities", "classifiers": "classifiers"}
        ),
        RecordSchema(
            "Trees",
            TreeEnsemble,
            {
                "roots": "roots",
                "feature": "feature_indices",
                "threshold": "thresholds",
                "children": "children",
                "value": "values",
                "logistic": "is_logistic",
            },
        ),
        RecordSchema(
            "BayesTree",
            NaiveBayesTree,
            {"tree": "tree", "priors": "log_priors", "means": "means", "variances": "variances"},
        ),
        RecordSchema(
            "Network",
            ShallowNetwork,
            {
                "mean": "mean",
                "scale": "scale",
                "hidden": "hidden_weights",
                "output": "output_weights",
                "radial": "is_radial",
            },
        ),
    ],
)


@options
class Supervised:
    """Names each segment with a classifier over OCR and recogniser scores.

    With no gallery and no external identification it falls back to `Cooccurrence`.
    """

    stored_name: ClassVar[str] = "supervised"

    model: Path | None = None
    """A file from experiment=repere_fusion; by default, the bundled model for the configured recognisers."""
    floor: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The minimum probability of a name. The paper uses 0, which also names people who are not enrolled."""

    def __call__(self, analysis: Analysis, context: Context) -> list[Identity]:
        """Return the people of `analysis`. Raise `ModelError` if no model fits `context.matchers`."""
        if not context.matchers:
            return Cooccurrence()(analysis, context)
        model = self._load_model({matcher.system for matcher in context.matchers})
        turns, tracks = get_turns(analysis), get_tracks(analysis)
        hypotheses = build_hypotheses(analysis, turns, tracks, context.matchers, model.system_modalities)
        predictions = [
            prediction
            for task, classifier in model.classifiers.items()
            for prediction in predict_names(hypotheses[task], classifier, self.floor)
        ]
        return _build_identities(analysis, [*turns, *tracks], predictions)

    def _load_model(self, systems: set[str]) -> FusionModel:
        paths = [self.model] if self.model else sorted(_BUNDLED_MODEL_DIRECTORY.glob("fusion-*.safetensors"))
        for path in paths:
            model: FusionModel = FUSION_MODEL_FORMAT.read(path)
            # A gallery may contain only voices or only faces, so absent modalities are not compared.
            modalities = {model.system_modalities.get(system) for system in systems}
            expected_systems = {
                system for system, modality in model.system_modalities.items() if modality in modalities
            }
            if systems == expected_systems:
                return model
        raise ModelError(
            f"{self.model or 'the bundled fusion model'} was not trained for {', '.join(sorted(systems))}; "
            "use fusion=default, or train a model with experiment=repere_fusion"
        )


def predict_names(
    hypotheses: Sequence[SegmentHypotheses], classifier: Classifier, floor: float
) -> Iterator[NamePrediction]:
    """Yield the N most probable names of each segment in `hypotheses` that has N turns or tracks.

    Names are matched to tracks by face score. A name whose probability is below `floor` is omitted.
    """
    if not hypotheses:
        return
    all_probabilities = classifier(np.concatenate([segment.features for segment in hypotheses]))
    end_indices = np.cumsum([len(segment.names) for segment in hypotheses])
    for segment, probabilities in zip(hypotheses, np.split(all_probabilities, end_indices[:-1]), strict=True):
        ranking = np.argsort(-probabilities, kind="stable")[: len(segment.members)]
        name_indices = [index for index in ranking if probabilities[index] >= floor]
        member_indices, ranks = linear_sum_assignment(segment.face_scores[:, name_indices], maximize=True)
        for member_index, rank in zip(member_indices, ranks, strict=True):
            name_index = name_indices[rank]
            yield NamePrediction(
                segment.members[member_index],
                segment.span,
                segment.names[name_index],
                float(probabilities[name_index]),
            )


def _merge_adjacent_predictions(predictions: Sequence[NamePrediction]) -> dict[Member, list[NamePrediction]]:
    """Return `predictions` by member, with adjacent ones of one name merged at their highest probability."""
    predictions_by_member: dict[Member, list[NamePrediction]] = defaultdict(list)
    for member, span, name, probability in predictions:
        merged = predictions_by_member[member]
        if (
            merged
            and merged[-1].name == name
            and span.start - merged[-1].span.end < _MAX_ADJACENT_GAP_SECONDS
        ):
            previous = merged.pop()
            span, probability = previous.span | span, max(probability, previous.probability)
        merged.append(NamePrediction(member, span, name, probability))
    return predictions_by_member


def _build_identities(
    analysis: Analysis, members: Sequence[Member], predictions: Sequence[NamePrediction]
) -> list[Identity]:
    """Return one identity per name, and one per cluster for the parts of `members` with no prediction."""
    predictions_by_member = _merge_adjacent_predictions(predictions)
    identities: dict[object, Identity] = {}
    for caption in analysis.get_captions():
        for name in caption.names:
            identity = identities.setdefault(get_name_key(name), Identity(name))
            identity.evidence.append(Evidence("written", caption.span, 0.0, caption))
    for member in members:
        boundaries = [member.span.start]
        for _, span, name, probability in predictions_by_member.get(member, ()):
            identity = identities.setdefault(get_name_key(name), Identity(name))
            identity.evidence.append(Evidence("classifier", span, probability))
            _add_cropped_member(identity, member, span)
            boundaries += [span.start, span.end]
        boundaries.append(member.span.end)
        for gap in filter(None, map(Segment, boundaries[::2], boundaries[1::2], strict=True)):
            _add_cropped_member(
                identities.setdefault((type(member), member.cluster), Identity()), member, gap
            )
    return list(identities.values())


def _add_cropped_member(identity: Identity, member: Member, span: Segment) -> None:
    if isinstance(member, Turn):
        identity.turns.append(replace(member, span=span))
    else:
        identity.tracks.append(replace(member, span=span, face=member.face and member.face.crop(span)))
