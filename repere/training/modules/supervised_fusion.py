"""Training of the supervised fusion, with its classifier selected by 2-fold cross-validation by show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from avcore.errors import UserError
from repere.core.analysis import Analysis, build_timeline
from repere.core.metrics import EgerScore, compute_eger
from repere.fusion.supervised.classifiers import Classifier
from repere.fusion.supervised.model import FusionModel, predict_names
from repere.pipeline.models import build_matchers
from repere.recognition.svm import SvmSolver
from repere.settings import Settings
from repere.training.data.corpus import EntriesByUri, build_enrolled_samples
from repere.training.data.ground_truth import GroundTruth
from repere.training.data.supervised_examples import TrainingShow, split_folds
from repere.training.modules.classifiers import PUBLISHED_EGERS, fit_classifier

_SELECTION_FOLD_COUNT = 2


@dataclass(frozen=True)
class FusionTrainer:
    """Fits and scores the classifiers of one `task`, with logs and checkpoints in `output_directory`."""

    task: str
    seed: int
    output_directory: Path

    def fit_classifier(self, kind: str, shows: Sequence[TrainingShow]) -> Classifier:
        """Return the classifier `kind` fitted on `shows`, each segment weighted by its duration."""
        examples = [example for show in shows for example in show.iter_examples(self.task)]
        labels = np.array([label for example in examples for label in example.labels])
        if len(set(labels)) < 2:
            raise UserError(
                f"too few shows to train the {self.task} fusion: it needs correct and incorrect names"
            )
        weights = np.array([example.duration_seconds for example in examples for _ in example.labels])
        features = np.concatenate([example.features for example in examples])
        return fit_classifier(kind, features, labels, weights, self.seed, self.output_directory)

    def score_shows(self, assignments: Iterable[tuple[TrainingShow, Classifier]]) -> EgerScore:
        """Return the pooled score of `assignments`: each show named by its classifier, with no floor."""
        references, hypotheses, frames = {}, {}, {}
        for show, classifier in assignments:
            uri = show.reference.uri
            predictions = predict_names(show.hypotheses_by_task[self.task], classifier, floor=0.0)
            timeline = build_timeline((prediction.span, prediction.name) for prediction in predictions)
            hypotheses[uri] = Analysis(uri, **{self.task: timeline})
            references[uri], frames[uri] = show.reference, show.frames
        return compute_eger(references, hypotheses, frames, self.task)

    def cross_validate(self, shows: Sequence[TrainingShow]) -> dict[str, float]:
        """Return Table 1: each classifier kind's EGER in percent, by 2-fold cross-validation on `shows`."""
        egers = {}
        for kind in PUBLISHED_EGERS:
            assignments: list[tuple[TrainingShow, Classifier]] = []
            for fold in split_folds(shows, _SELECTION_FOLD_COUNT):
                classifier = self.fit_classifier(kind, fold.training_shows)
                assignments += [(show, classifier) for show in fold.held_out_shows]
            egers[kind] = self.score_shows(assignments).eger or 0.0
        return egers


@dataclass(frozen=True)
class ModelSelection:
    """A trained supervised fusion, with the cross-validation that selected its classifiers."""

    model: FusionModel
    egers: Mapping[str, Mapping[str, float]]  # Table 1, by task and then by classifier kind
    selected_kinds: Mapping[str, str]  # by task


def select_fusion_model(
    ground_truth: GroundTruth,
    analyses: Mapping[str, Analysis],
    entries_by_uri: EntriesByUri,
    settings: Settings,
    solver: SvmSolver,
    seed: int,
    output_directory: Path,
) -> ModelSelection:
    """Return the fusion of the recognisers of `settings`, trained on `analyses` (by URI).

    Each show is scored against a gallery of the other shows' `entries_by_uri`, because a test show is never
    in its own gallery. Of classifiers with equal EGER, the last in Table 1 is selected.
    """
    matchers_by_uri = {
        uri: build_matchers(build_enrolled_samples(entries_by_uri, excluded_uri=uri), settings, solver)
        for uri in analyses
    }
    system_modalities = {
        matcher.system: matcher.modality for matchers in matchers_by_uri.values() for matcher in matchers
    }
    shows = [
        TrainingShow.from_analysis(
            analysis,
            matchers_by_uri[uri],
            system_modalities,
            ground_truth.references[uri],
            ground_truth.frames[uri],
        )
        for uri, analysis in analyses.items()
    ]
    egers, selected_kinds, classifiers = {}, {}, {}
    for task in dict.fromkeys(system_modalities.values()):
        trainer = FusionTrainer(task, seed, output_directory)
        egers[task] = trainer.cross_validate(shows)
        selected_kinds[task] = min(reversed(egers[task]), key=egers[task].__getitem__)
        classifiers[task] = trainer.fit_classifier(selected_kinds[task], shows)
    return ModelSelection(FusionModel(system_modalities, classifiers), egers, selected_kinds)
