"""Evaluation of the default system: EERs, and error rates at its threshold on clean and degraded channels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from avcore.cli.console import format_number, print_table
from avcore.errors import FileError
from avcore.io.atomic import write_files
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.metrics import TrialScores, render_det_plots
from ebd.training.augmentation import CLEAN, TELEPHONE, WHITE_NOISE, Channel
from ebd.training.corpus import ManifestRow, load_two_check_utterances, read_manifest
from ebd.training.evaluation.trials import (
    ScoredTrials,
    compute_speaker_ids,
    format_eer,
    resolve_client_groups,
)
from ebd.training.protocol import CONFIGURATIONS, KNOWN, TARGET, UNKNOWN, WRONG
from ebd.training.scoring import build_two_check_protocol, score_two_check_protocol
from ebd.training.train_scorer import fit_scorer
from ebd.two_checks.checkpoint import ScorerCheckpoint
from ebd.two_checks.scorer import TwoCheckScorer


class _Condition(NamedTuple):
    occurrence_count: int
    use_extra_speech: bool = False
    enrolment_channel: Channel = CLEAN
    test_channel: Channel = CLEAN


_TEST_CHANNELS = {"noise": WHITE_NOISE, "telephone": TELEPHONE}
_IMPOSTOR_KINDS = {"UNKNOWN": UNKNOWN, "KNOWN": KNOWN, "WRONG": WRONG}
# By key in metrics.json. EERs are reported only for these conditions.
_CLEAN_CONDITIONS = {
    "1-occ": _Condition(1, use_extra_speech=True),
    "1 take": _Condition(1),
    "2 takes": _Condition(2),
}


@options
class TwoCheckEvaluation(Experiment):
    """Measures the default system's EERs, and its error rates at the default threshold.

    Attributes:
        manifest: The pass-phrase manifest.
        weights: A file from experiment=ebd_checks; None selects the packaged weights.
        refit: Whether to refit the checks and the threshold for each client group, on all other groups.
        groups: The client groups; None selects all.
        channels: The degraded channels to test: white noise at an SNR of 10 dB, and the telephone band.
    """

    manifest: Path
    weights: Path | None = None
    refit: bool = False
    groups: tuple[str | int, ...] | None = None
    channels: tuple[Literal["noise", "telephone"], ...] = ("noise", "telephone")

    def run(self, output_directory: Path) -> ExperimentResult:
        """Print the result tables, write det.png to `output_directory`, and return the metrics."""
        rows = read_manifest(self.manifest)
        speaker_ids = compute_speaker_ids(rows)
        group_trials, group_decisions = defaultdict(list), defaultdict(list)
        for group in resolve_client_groups(self.manifest, rows, self.groups):
            checkpoint = ScorerCheckpoint.read(self.weights)
            scorer, calibration = checkpoint.scorer.to(self.torch_device), checkpoint.calibration
            if self.refit:
                calibration = fit_scorer(scorer, [row for row in rows if row.group != group], self)
            client_indices = [index for index, row in enumerate(rows) if row.group == group]
            client_rows = [rows[index] for index in client_indices]
            for name, trials in self._score_conditions(
                scorer, client_rows, speaker_ids[client_indices]
            ).items():
                group_trials[name].append(trials)
                group_decisions[name].append(trials.scores > calibration.get_threshold())
        pooled_trials = {name: ScoredTrials.concatenate(trials) for name, trials in group_trials.items()}
        error_rates = {
            name: _compute_error_rates(trials.kinds, np.concatenate(group_decisions[name]))
            for name, trials in pooled_trials.items()
        }
        return self._report_results(pooled_trials, error_rates, output_directory)

    def _get_conditions(self) -> dict[str, _Condition]:
        conditions = dict(_CLEAN_CONDITIONS)
        for channel_name in self.channels:
            channel = _TEST_CHANNELS[channel_name]
            conditions[f"2 takes, {channel_name} in the test"] = _Condition(2, test_channel=channel)
            conditions[f"2 takes, {channel_name} in both"] = _Condition(
                2, enrolment_channel=channel, test_channel=channel
            )
        return conditions

    def _score_conditions(
        self, scorer: TwoCheckScorer, rows: Sequence[ManifestRow], speaker_ids: np.ndarray
    ) -> dict[str, ScoredTrials]:
        """Return the trials of one client group's `rows`, for each condition that has any."""
        paths = [row.path for row in rows]
        utterances_by_channel = {
            channel: load_two_check_utterances(paths, self, scorer.extractor, channel)
            for channel in (CLEAN, *(_TEST_CHANNELS[name] for name in self.channels))
        }
        trials_by_condition = {}
        for name, condition in self._get_conditions().items():
            enrolment_utterances = utterances_by_channel[condition.enrolment_channel]
            protocol = build_two_check_protocol(
                rows, enrolment_utterances, condition.occurrence_count, self.seed, condition.use_extra_speech
            )
            if protocol.enrolment_specs:
                test_utterances = utterances_by_channel[condition.test_channel]
                scores = score_two_check_protocol(scorer, protocol, enrolment_utterances, test_utterances)
                trials_by_condition[name] = ScoredTrials.from_protocol(protocol, scores, speaker_ids)
        if not trials_by_condition:
            raise FileError(self.manifest, "gives no trials: it needs a phrase in two sessions")
        return trials_by_condition

    def _report_results(
        self,
        trials_by_condition: Mapping[str, ScoredTrials],
        error_rates: Mapping[str, Mapping[str, float | None]],
        output_directory: Path,
    ) -> ExperimentResult:
        summaries: dict[str, dict[str, Any]] = defaultdict(dict)
        det_panels: dict[str, dict[str, TrialScores]] = defaultdict(dict)
        for name, trials in trials_by_condition.items():
            if name not in _CLEAN_CONDITIONS:
                continue
            for configuration in CONFIGURATIONS:
                if scores := trials.select_configuration(configuration):
                    det_panels[configuration][name] = scores
                    summaries[name][configuration] = scores.summarise(self.seed)
        print_table(
            f"EER % on {self.manifest}, with 95% intervals over speakers",
            ["", *det_panels],
            [[name, *map(format_eer, row.values())] for name, row in summaries.items()],
        )
        print_table(
            "At the threshold, %",
            ["", "true rejected", *(f"{kind_name} accepted" for kind_name in _IMPOSTOR_KINDS)],
            [[name, *(format_number(rate, 2) for rate in row.values())] for name, row in error_rates.items()],
        )
        write_files({output_directory / "det.png": render_det_plots(det_panels, len(det_panels))})
        headline = {
            f"{configuration} 1-occ": summary["eer"] for configuration, summary in summaries["1-occ"].items()
        }
        return ExperimentResult(headline, {"results": summaries, "decisions": error_rates})


def _compute_error_rates(kinds: np.ndarray, is_accepted: np.ndarray) -> dict[str, float | None]:
    """Return in percent the false reject rate and each impostor kind's false accept rate (None if absent)."""
    return {"rejected": 100 - 100 * is_accepted[kinds == TARGET].mean()} | {
        kind_name: 100 * is_accepted[kinds == kind].mean() if kind in kinds else None
        for kind_name, kind in _IMPOSTOR_KINDS.items()
    }
