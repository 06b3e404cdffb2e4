"""experiment=repere2012: the paper's test set, from its diarization, written names and identifications."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from avcore.cli.console import format_number, print_table
from avcore.io.text_file import open_text
from avcore.options import Count, options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.core.analysis import Analysis
from repere.core.metrics import EgerScore, compute_eger
from repere.formats.timelines import read_timelines, read_uem
from repere.fusion.cooccurrence import Cooccurrence
from repere.fusion.supervised.classifiers import Classifier
from repere.fusion.supervised.model import FUSION_MODEL_FORMAT, FusionModel
from repere.pipeline.naming import name
from repere.recognition.external import ExternalIdentification
from repere.settings import Settings
from repere.training.data.ground_truth import GroundTruth
from repere.training.data.supervised_examples import TrainingShow, split_folds
from repere.training.experiments.train.supervised_fusion import FUSION_FILE_NAME
from repere.training.modules.classifiers import PUBLISHED_EGERS
from repere.training.modules.supervised_fusion import FusionTrainer

_TASK = "speaker"
_SYSTEM_MODALITIES = {ExternalIdentification.system: ExternalIdentification.modality}
_PAPER_CLASSIFIER_KIND = "MultilayerPerceptron"
_PUBLISHED_SYSTEM_EGERS = {
    "identification alone": 48.1,
    "model oracle": 33.8,
    "rule": 52.2,
    "supervised fusion": 25.8,
}


@options
class Repere2012Evaluation(Experiment):
    """Evaluates speaker identification, the co-occurrence rule and the supervised fusion."""

    timelines: tuple[Path, ...]
    """The automatic speaker clusters and written names."""
    identified: Path
    """The automatic speaker identification."""
    models: Path
    """A text file of the names for which the identification has a speaker model, one per line."""
    reference: Path
    """The reference speaker timelines."""
    frames: Path
    """The .uem file of the scored frames."""
    folds: Count = 5
    """The number of folds of the cross-validation by show."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Return each system's EGER in percent, and write the fusion of all shows to `output_directory`."""
        ground_truth = GroundTruth(read_timelines([self.reference]), read_uem(self.frames))
        analyses, identifications = read_timelines(self.timelines), read_timelines([self.identified])
        with open_text(self.models) as file:
            modelled_names = dict.fromkeys(ground_truth.frames, file.read().splitlines())
        shows = [
            TrainingShow.from_analysis(
                analyses.get(uri, Analysis(uri)),
                [ExternalIdentification(identifications.get(uri, Analysis(uri)).speaker)],
                _SYSTEM_MODALITIES,
                ground_truth.references[uri],
                frames,
            )
            for uri, frames in ground_truth.frames.items()
        ]
        trainer = FusionTrainer(_TASK, self.seed, output_directory)
        classifier_scores, nested_selection_score = self._cross_validate(trainer, shows)
        model = FusionModel(
            _SYSTEM_MODALITIES, {_TASK: trainer.fit_classifier(_PAPER_CLASSIFIER_KIND, shows)}
        )
        FUSION_MODEL_FORMAT.write(output_directory / FUSION_FILE_NAME, model)

        rule_settings = Settings(fusion=Cooccurrence())
        rule_results = (name(analysis, rule_settings) for analysis in analyses.values())
        system_scores = {
            "identification alone": compute_eger(
                ground_truth.references, identifications, ground_truth.frames, _TASK
            ),
            "model oracle": ground_truth.score_oracle(_TASK, modelled_names, normalize_name=str).score,
            "model oracle, whatever the spelling": ground_truth.score_oracle(_TASK, modelled_names).score,
            "rule": ground_truth.score_results(rule_results, _TASK),
            "supervised fusion": classifier_scores[_PAPER_CLASSIFIER_KIND],
            "supervised, classifier chosen in each fold": nested_selection_score,
        }
        self._print_tables(classifier_scores, system_scores)
        return ExperimentResult(
            {system: score.eger for system, score in system_scores.items()},
            {"table 1": {kind: score.eger for kind, score in classifier_scores.items()}},
        )

    def _cross_validate(
        self, trainer: FusionTrainer, shows: Sequence[TrainingShow]
    ) -> tuple[dict[str, EgerScore], EgerScore]:
        """Return the score of each classifier kind, and of the kind that nested cross-validation selects."""
        assignments_by_kind: dict[str, list[tuple[TrainingShow, Classifier]]] = defaultdict(list)
        nested_assignments: list[tuple[TrainingShow, Classifier]] = []
        for fold in split_folds(shows, self.folds):
            classifiers = {
                kind: trainer.fit_classifier(kind, fold.training_shows) for kind in PUBLISHED_EGERS
            }
            for kind, classifier in classifiers.items():
                assignments_by_kind[kind] += [(show, classifier) for show in fold.held_out_shows]
            inner_egers = trainer.cross_validate(fold.training_shows)
            selected_classifier = classifiers[min(inner_egers, key=inner_egers.__getitem__)]
            nested_assignments += [(show, selected_classifier) for show in fold.held_out_shows]
        scores = {kind: trainer.score_shows(assignments) for kind, assignments in assignments_by_kind.items()}
        return scores, trainer.score_shows(nested_assignments)

    def _print_tables(
        self, classifier_scores: Mapping[str, EgerScore], system_scores: Mapping[str, EgerScore]
    ) -> None:
        print_table(
            f"Table 1: EGER % of each classifier, by {self.folds}-fold cross-validation by show",
            ["classifier", "here", "the paper, on its development set"],
            [
                [kind, format_number(score.eger), format_number(PUBLISHED_EGERS[kind][0])]
                for kind, score in classifier_scores.items()
            ],
        )
        print_table(
            "Who speaks. The supervised fusion is the paper's own choice, the multi-layer perceptron",
            ["", "EGER %", "precision %", "the paper"],
            [
                [
                    system,
                    *map(format_number, (score.eger, score.precision, _PUBLISHED_SYSTEM_EGERS.get(system))),
                ]
                for system, score in system_scores.items()
            ],
        )
