"""experiment=repere_evidence: an ablation of the default fusion's features, on held-out programmes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avcore.cli.console import format_number, print_table
from avcore.options import options
from avcore.training.experiment import ExperimentResult
from repere.core.metrics import EgerScore, get_labels_at
from repere.core.names import get_name_key
from repere.core.result import Result
from repere.fusion.cooccurrence import Cooccurrence
from repere.fusion.log_linear.features.table import FEATURE_GROUPS, Feature
from repere.fusion.log_linear.model import LogLinearFusion, write_weights
from repere.gallery.store import Gallery
from repere.pipeline.models import ModelRegistry
from repere.pipeline.naming import name_together
from repere.settings import Settings
from repere.training.data.corpus import VideoCorpus
from repere.training.data.ground_truth import TASKS, GroundTruth
from repere.training.data.log_linear_examples import NamingExample
from repere.training.data.timeline_corpus import TimelineCorpus, get_programme_group, read_timeline_corpora
from repere.training.experiments.train.log_linear import VIDEO_GROUP, WEIGHTS_FILE_NAME, LogLinearTraining
from repere.training.modules.log_linear import fit_weights

_FINAL_STEP = "+ other shows"
# Each step adds these feature groups to those of the previous steps.
_FEATURE_GROUPS_BY_STEP = {
    "captions": ["always", "captions", "recognition"],
    "+ roles": ["roles"],
    "+ spoken names": ["spoken"],
    _FINAL_STEP: ["other shows"],
}
_CONFIDENCE_BIN_EDGES = [0.0, 0.5, 0.7, 0.9, 1.0]


class _CorpusScore(NamedTuple):
    pooled: EgerScore
    mean_eger: float  # over the shows, in percent


@options
class EvidenceAblation(LogLinearTraining):
    """Adds one group of features at a time, with leave-one-programme-out cross-validation."""

    test: Path | None = None
    """The directory of a video corpus to evaluate each step on. It is ignored without `train`."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Return each step's scores on each corpus. The folds' weights go to `output_directory`."""
        corpora = read_timeline_corpora(self.corpora)
        examples_by_programme = self.collect_examples(corpora.values())
        scores: dict[str, dict[str, _CorpusScore]] = defaultdict(dict)  # by step, then by corpus
        for name, corpus in corpora.items():
            results = name_together(
                corpus.analyses.values(), Settings(fusion=Cooccurrence()), corpus.external_identifications
            )
            scores["the paper's rule"][name] = _score_corpus(corpus.ground_truth, results)

        weights_paths: dict[str, Path] = {}  # by step, trained on every programme
        calibration_columns: dict[str, list[str]] = {}  # by corpus
        features: list[Feature] = []
        for step, groups in _FEATURE_GROUPS_BY_STEP.items():
            features += [feature for group in groups for feature in FEATURE_GROUPS[group]]
            fold_weights_paths = {
                programme: _train_fold(examples_by_programme, programme, features, output_directory)
                for programme in examples_by_programme
                if programme != VIDEO_GROUP
            }
            weights_paths[step] = _train_fold(examples_by_programme, None, features, output_directory)
            for name, corpus in corpora.items():
                results = _name_held_out_programmes(corpus, fold_weights_paths)
                scores[step][name] = _score_corpus(corpus.ground_truth, results)
                if step == _FINAL_STEP:
                    calibration_columns[name] = _format_calibration(corpus.ground_truth, results)
        _print_timeline_tables(scores, calibration_columns)

        timeline_metrics = {
            step: {
                name: {"eger": pooled.eger, "mean": mean_eger, "precision": pooled.precision}
                for name, (pooled, mean_eger) in corpus_scores.items()
            }
            for step, corpus_scores in scores.items()
        }
        video_metrics = (
            self._evaluate_videos(self.train, self.test, weights_paths) if self.train and self.test else {}
        )
        headline = {name: score.pooled.eger for name, score in scores[_FINAL_STEP].items()}
        return ExperimentResult(headline, {"timelines": timeline_metrics, "videos": video_metrics})

    def _evaluate_videos(
        self, train_directory: Path, test_directory: Path, weights_paths: Mapping[str, Path]
    ) -> dict[str, dict[str, dict[str, float | None]]]:
        """Print and return the metrics on `test_directory`, by condition and then by task."""
        test_corpus, models = VideoCorpus.read(test_directory), ModelRegistry(Settings(device=self.device))
        analyses = list(test_corpus.analyse_videos(models, self.cache).values())
        entries_by_uri = VideoCorpus.read(train_directory).extract_entries(models, self.cache)
        gallery = Gallery(None, create=True)
        gallery.add_entries(entry for entries in entries_by_uri.values() for entry in entries)

        settings_by_step = {
            step: Settings(fusion=LogLinearFusion(model=path)) for step, path in weights_paths.items()
        }
        final_settings = settings_by_step.pop(_FINAL_STEP)
        results_by_condition = {
            f"{step}, one video at a time": [name_together([analysis], settings)[0] for analysis in analyses]
            for step, settings in settings_by_step.items()
        }
        results_by_condition["all in one call"] = name_together(analyses, final_settings)
        results_by_condition["one at a time, with the gallery"] = [
            name_together([analysis], final_settings, gallery=gallery)[0] for analysis in analyses
        ]
        scores = {
            condition: {task: test_corpus.score_results(results, task) for task in TASKS}
            for condition, results in results_by_condition.items()
        }
        print_table(
            f"On {test_directory}: EGER % / precision %",
            ["", *TASKS],
            [
                [condition, *map(_format_score, task_scores.values())]
                for condition, task_scores in scores.items()
            ],
        )
        return {
            condition: {
                task: {"eger": score.eger, "precision": score.precision}
                for task, score in task_scores.items()
            }
            for condition, task_scores in scores.items()
        }


def _train_fold(
    examples_by_programme: Mapping[str, Sequence[NamingExample]],
    held_out_programme: str | None,
    features: Sequence[Feature],
    output_directory: Path,
) -> Path:
    """Fit the weights of `features` on every programme but `held_out_programme`, and return their file."""
    fold_name = f"{len(features)}" if held_out_programme is None else f"{len(features)}-{held_out_programme}"
    fold_directory = output_directory / "folds" / fold_name
    feature_mask = np.array([feature in features for feature in Feature])
    masked_examples = [
        replace(example, features=example.features * feature_mask)
        for programme, examples in examples_by_programme.items()
        if programme != held_out_programme
        for example in examples
    ]
    weights = fit_weights(masked_examples, fold_directory)
    weights_path = fold_directory / WEIGHTS_FILE_NAME
    write_weights(
        weights_path, {feature: weight for feature, weight in weights.items() if feature in features}
    )
    return weights_path


def _name_held_out_programmes(corpus: TimelineCorpus, weights_paths: Mapping[str, Path]) -> list[Result]:
    """Name each programme's shows in one call, with the `weights_paths` entry that held it out."""
    results = []
    for programme, weights_path in weights_paths.items():
        analyses = [
            analysis for uri, analysis in corpus.analyses.items() if get_programme_group(uri) == programme
        ]
        settings = Settings(fusion=LogLinearFusion(model=weights_path))
        results += name_together(analyses, settings, corpus.external_identifications)
    return results


def _score_corpus(ground_truth: GroundTruth, results: Sequence[Result]) -> _CorpusScore:
    show_egers = []
    for result in results:
        show_truth = replace(ground_truth, frames={result.uri: ground_truth.frames[result.uri]})
        if (eger := show_truth.score_results([result], "speaker").eger) is not None:
            show_egers.append(eger)
    return _CorpusScore(ground_truth.score_results(results, "speaker"), float(np.mean(show_egers)))


def _format_calibration(ground_truth: GroundTruth, results: Sequence[Result]) -> list[str]:
    """Return a table cell per confidence bin: the mean confidence, the accuracy and the frame count."""
    frame_outcomes = []
    for result in results:
        times = np.sort([frame.middle for frame in ground_truth.frames[result.uri]])
        reference_labels = get_labels_at(ground_truth.references[result.uri].speaker, times)
        frame_outcomes += [
            (person.confidence, get_name_key(person.label) in map(get_name_key, labels))
            for person in result.people
            if person.name
            for turn in person.turns
            for labels in reference_labels[slice(*np.searchsorted(times, tuple(turn)))]
        ]
    confidences, is_correct = np.array(frame_outcomes).reshape(-1, 2).T
    bin_indices = np.digitize(confidences, _CONFIDENCE_BIN_EDGES[1:-1])
    masks = [bin_indices == bin_index for bin_index in range(len(_CONFIDENCE_BIN_EDGES) - 1)]
    return [
        f"{100 * confidences[mask].mean():.0f} / {100 * is_correct[mask].mean():.0f} ({mask.sum()})"
        if mask.any()
        else ""
        for mask in masks
    ]


def _format_score(score: EgerScore) -> str:
    return f"{format_number(score.eger)} / {format_number(score.precision)}"


def _format_corpus_score(score: _CorpusScore) -> str:
    return f"{score.pooled.eger:.1f} / {score.mean_eger:.1f} / {score.pooled.precision:.1f}"


def _print_timeline_tables(
    scores: Mapping[str, Mapping[str, _CorpusScore]], calibration_columns: Mapping[str, Sequence[str]]
) -> None:
    print_table(
        "Speakers of programmes that were left out: EGER % pooled / mean over shows / precision %",
        ["", *calibration_columns],
        [
            [step, *map(_format_corpus_score, corpus_scores.values())]
            for step, corpus_scores in scores.items()
        ],
    )
    print_table(
        "Calibration: mean confidence % / names that are right % (frames)",
        ["confidence", *calibration_columns],
        [
            [f"{lower_edge} to {upper_edge}", *(cells[bin_index] for cells in calibration_columns.values())]
            for bin_index, (lower_edge, upper_edge) in enumerate(pairwise(_CONFIDENCE_BIN_EDGES))
        ],
    )
