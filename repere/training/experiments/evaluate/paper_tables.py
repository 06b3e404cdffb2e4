"""experiment=repere_tables: the paper's Tables 1 to 4 on any corpus, beside the published figures."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from avcore.cli.console import format_number, print_table
from avcore.errors import FileError, ModelError, SettingError
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.core.analysis import Analysis
from repere.core.identity import (
    Identity,
    Member,
    Track,
    Turn,
    build_people,
    get_tracks,
    get_turns,
    group_by_cluster,
)
from repere.core.metrics import EgerScore
from repere.core.result import Result
from repere.fusion.base import Context, Fusion, Matcher, count_first_caption_names
from repere.fusion.cooccurrence import Cooccurrence
from repere.fusion.log_linear.model import LogLinearFusion
from repere.fusion.supervised.model import FUSION_MODEL_FORMAT, Supervised
from repere.nlp.phonetic_matching import PhoneticIndex, correct_spoken_names
from repere.pipeline.models import ModelRegistry, build_matchers
from repere.settings import Settings
from repere.training.data.corpus import VideoCorpus, build_enrolled_samples
from repere.training.data.ground_truth import TASKS, GroundTruth
from repere.training.data.manifests import read_manifest
from repere.training.experiments.train.ldml import METRIC_FILE_NAME, train_face_metric
from repere.training.experiments.train.supervised_fusion import FUSION_FILE_NAME
from repere.training.modules.classifiers import PUBLISHED_EGERS
from repere.training.modules.supervised_fusion import select_fusion_model
from repere.training.modules.svm import train_svms
from repere.written.positions import filter_captions_by_position, learn_positions

logger = logging.getLogger(__name__)

_NOT_MEASURED = "not measured"
_PAPER_HEADER = "the paper, on REPERE"

_MONOMODAL_ROWS = ("monomodal (S1, H1)", "monomodal (S2, H2)")
_SUPERVISED_ROW = "supervised fusion (Ss, Hs)"
_SUPERVISED_FLOOR_ROW = "supervised fusion, with its floor"
_UNSUPERVISED_ROW = "unsupervised (Su, Hu)"
_DEFAULT_ROW = "default fusion, no gallery"
_DEFAULT_GALLERY_ROW = "default fusion, gallery"
_PUBLISHED_TABLE_2: dict[str, tuple[float | None, float | None]] = {  # speaker and head EGER, in percent
    _MONOMODAL_ROWS[0]: (48.1, 77.4),
    _MONOMODAL_ROWS[1]: (51.4, 82.5),
    _SUPERVISED_ROW: (25.8, 61.5),
    _SUPERVISED_FLOOR_ROW: (None, None),
    _UNSUPERVISED_ROW: (52.2, 68.0),
    _DEFAULT_ROW: (None, None),
    _DEFAULT_GALLERY_ROW: (None, None),
}

_MODEL_ORACLE_TITLE = "Table 3: people with a model"
_WRITTEN_ORACLE_TITLE = "Table 4: people whose name is written"
_PUBLISHED_ORACLES = {  # by task: people / people covered / EGER in percent
    _MODEL_ORACLE_TITLE: {"speaker": "116 / 57 / 33.8", "head": "145 / 50 / 50.8"},
    _WRITTEN_ORACLE_TITLE: {"speaker": "116 / 74 / 41.7", "head": "145 / 82 / 32.5"},
}


@dataclass(frozen=True)
class _SystemScores:
    classifier_egers: Mapping[str, Mapping[str, float]]  # Table 1, by task and then by classifier kind
    test_scores: Mapping[str, Mapping[str, EgerScore]]  # Table 2, by row and then by task


@options
class PaperTables(Experiment):
    """Trains each system's supervised fusion on one corpus, and evaluates every fusion on another."""

    train: Path
    """The directory of the training corpus, which is also the gallery."""
    test: Path
    """The directory of the test corpus. It may share no show with `train`."""
    systems: dict[str, Settings]
    """The systems to compare, by name."""
    only: tuple[str, ...] | None = None
    """The names of the `systems` to run. By default, all."""
    faces: Path | None = None
    """A manifest of photographs of people outside the corpora, to train the LDML metric on."""
    floor: float = Supervised().floor
    """The minimum probability of a name, in the row of the supervised fusion with a floor."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Print and return the tables. Each system's models go to a subdirectory of `output_directory`."""
        train_corpus, test_corpus = VideoCorpus.read(self.train), VideoCorpus.read(self.test)
        if shared_uris := train_corpus.video_paths.keys() & test_corpus.video_paths.keys():
            raise FileError(self.test, f"{min(shared_uris)} is a training show too")
        scores_by_system: dict[str, _SystemScores | None] = {}
        for name in self.only or self.systems:
            if name not in self.systems:
                raise SettingError(f"only={name}: choose from {', '.join(self.systems)}")
            settings = replace(self.systems[name], device=self.device)
            try:
                scores_by_system[name] = self._evaluate_system(
                    settings, train_corpus, test_corpus, output_directory / name
                )
            except ModelError as error:
                logger.warning("%s is %s: %s", name, _NOT_MEASURED, error)
                scores_by_system[name] = None
        _print_system_tables(scores_by_system)
        oracle_egers = _evaluate_oracles(train_corpus, test_corpus)

        measured_systems = {name: scores for name, scores in scores_by_system.items() if scores}
        headline = {
            f"{name} {task}": scores.test_scores[_SUPERVISED_ROW][task].eger
            for name, scores in measured_systems.items()
            for task in TASKS
        }
        details = {
            "table 1": {name: scores.classifier_egers for name, scores in measured_systems.items()},
            "table 2": {name: _summarise_test_scores(scores) for name, scores in measured_systems.items()},
            "oracles": oracle_egers,
            _NOT_MEASURED: sorted(scores_by_system.keys() - measured_systems.keys()),
        }
        return ExperimentResult(headline, details)

    def _evaluate_system(
        self, settings: Settings, train_corpus: VideoCorpus, test_corpus: VideoCorpus, output_directory: Path
    ) -> _SystemScores:
        if self.faces and settings.face.is_metric_missing:
            train_face_metric(read_manifest(self.faces), output_directory, self.torch_device)
            settings = replace(settings, face=settings.face.with_metric(output_directory / METRIC_FILE_NAME))
        models, solver = ModelRegistry(settings), partial(train_svms, output_directory)
        train_analyses = train_corpus.analyse_videos(models, self.cache)
        test_analyses = list(test_corpus.analyse_videos(models, self.cache).values())
        if settings.ocr.learns_positions:
            positions = learn_positions(train_analyses.values(), train_corpus.get_all_labels())
            test_analyses = [filter_captions_by_position(analysis, positions) for analysis in test_analyses]
        test_analyses = [correct_spoken_names(analysis, PhoneticIndex([])) for analysis in test_analyses]
        entries_by_uri = train_corpus.extract_entries(models, self.cache)
        selection = select_fusion_model(
            train_corpus, train_analyses, entries_by_uri, settings, solver, self.seed, output_directory
        )
        model_path = output_directory / FUSION_FILE_NAME
        FUSION_MODEL_FORMAT.write(model_path, selection.model)
        matchers = build_matchers(build_enrolled_samples(entries_by_uri), settings, solver)
        test_scores = self._compute_table_2(test_corpus, test_analyses, matchers, model_path)
        return _SystemScores(selection.egers, test_scores)

    def _compute_table_2(
        self,
        ground_truth: GroundTruth,
        analyses: Sequence[Analysis],
        matchers: list[Matcher],
        model_path: Path,
    ) -> dict[str, dict[str, EgerScore]]:
        scores: dict[str, dict[str, EgerScore]] = {row: {} for row in _PUBLISHED_TABLE_2}
        for task in TASKS:
            task_matchers = [matcher for matcher in matchers if matcher.modality == task]
            for row, matcher in zip(_MONOMODAL_ROWS, task_matchers, strict=False):
                results = [_identify_monomodally(analysis, matcher) for analysis in analyses]
                scores[row][task] = ground_truth.score_results(results, task)
        fusions_by_row: dict[str, tuple[Fusion, list[Matcher]]] = {
            _SUPERVISED_ROW: (Supervised(model=model_path, floor=0), matchers),
            _SUPERVISED_FLOOR_ROW: (Supervised(model=model_path, floor=self.floor), matchers),
            _UNSUPERVISED_ROW: (Cooccurrence(), []),
            _DEFAULT_ROW: (LogLinearFusion(), []),
            _DEFAULT_GALLERY_ROW: (LogLinearFusion(), matchers),
        }
        for row, (fusion, row_matchers) in fusions_by_row.items():
            results = [_apply_fusion(analysis, fusion, row_matchers) for analysis in analyses]
            scores[row] = {task: ground_truth.score_results(results, task) for task in TASKS}
        return scores


def _apply_fusion(analysis: Analysis, fusion: Fusion, matchers: Sequence[Matcher]) -> Result:
    context = Context(matchers, count_first_caption_names([analysis]))
    return Result(analysis, build_people(fusion(analysis, context)))


def _identify_monomodally(analysis: Analysis, matcher: Matcher) -> Result:
    """Give each speaker cluster, or each face track, the top name of `matcher` if it passes the threshold."""
    groups: Sequence[Sequence[Member]] = (
        group_by_cluster(get_turns(analysis))
        if matcher.modality == "speaker"
        else [[track] for track in get_tracks(analysis)]
    )
    probes = [[member.to_sample() for member in group] for group in groups]
    identities = [
        Identity(
            matcher.people[log_odds.argmax()].name,
            [member for member in group if isinstance(member, Turn)],
            [member for member in group if isinstance(member, Track)],
        )
        for group, log_odds in zip(groups, matcher.to_log_odds(matcher.compute_scores(probes)), strict=True)
        if log_odds.max() > 0
    ]
    return Result(analysis, build_people(identities))


def _evaluate_oracles(
    train_truth: GroundTruth, test_truth: GroundTruth
) -> dict[str, dict[str, float | None]]:
    """Print Tables 3 and 4, and return their EGER in percent, by title and then by task."""
    names_by_title: dict[str, dict[str, Mapping[str, Iterable[str]]]] = {
        _MODEL_ORACLE_TITLE: {
            task: dict.fromkeys(test_truth.frames, train_truth.get_all_labels([task])) for task in TASKS
        },
        _WRITTEN_ORACLE_TITLE: dict.fromkeys(TASKS, test_truth.get_labels_by_uri("written")),
    }
    egers = {}
    for title, names_by_task in names_by_title.items():
        oracles = {task: test_truth.score_oracle(task, names) for task, names in names_by_task.items()}
        rows = [
            [
                task,
                str(person_count),
                str(covered_count),
                format_number(score.eger),
                _PUBLISHED_ORACLES[title][task],
            ]
            for task, (person_count, covered_count, score) in oracles.items()
        ]
        print_table(title, ["", "people", "of whom", "oracle EGER %", "the paper's three"], rows)
        egers[title] = {task: oracle.score.eger for task, oracle in oracles.items()}
    return egers


def _summarise_test_scores(scores: _SystemScores) -> dict[str, dict[str, dict[str, float | None]]]:
    return {
        row: {task: {"eger": score.eger, "precision": score.precision} for task, score in task_scores.items()}
        for row, task_scores in scores.test_scores.items()
    }


def _format_task_values(values: Sequence[float | None]) -> str:
    return " / ".join(map(format_number, values)) if any(value is not None for value in values) else ""


def _get_classifier_eger(kind: str, scores: _SystemScores, task: str) -> float | None:
    return scores.classifier_egers.get(task, {}).get(kind)


def _get_test_eger(row: str, scores: _SystemScores, task: str) -> float | None:
    return score.eger if (score := scores.test_scores[row].get(task)) else None


def _get_test_precision(row: str, scores: _SystemScores, task: str) -> float | None:
    return score.precision if (score := scores.test_scores[row].get(task)) else None


def _print_system_tables(scores_by_system: Mapping[str, _SystemScores | None]) -> None:
    def format_row(label: str, get_value: Callable[[str, _SystemScores, str], float | None]) -> list[str]:
        cells = [
            _format_task_values([get_value(label, scores, task) for task in TASKS])
            if scores
            else _NOT_MEASURED
            for scores in scores_by_system.values()
        ]
        return [label, *cells]

    header = ["speaker / head", *scores_by_system]
    print_table(
        "Table 1: EGER % of each classifier, by 2-fold cross-validation on the training shows",
        [*header, _PAPER_HEADER],
        [
            [*format_row(kind, _get_classifier_eger), _format_task_values(published_egers)]
            for kind, published_egers in PUBLISHED_EGERS.items()
        ],
    )
    print_table(
        "Table 2: EGER % on the test shows",
        [*header, _PAPER_HEADER],
        [
            [*format_row(row, _get_test_eger), _format_task_values(published_egers)]
            for row, published_egers in _PUBLISHED_TABLE_2.items()
        ],
    )
    print_table("Precision %", header, [format_row(row, _get_test_precision) for row in _PUBLISHED_TABLE_2])
