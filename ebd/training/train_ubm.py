"""Training the UBM of the paper's system, with decision thresholds for each state count."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from avcore.cli.console import format_number, print_table
from avcore.errors import FileError
from avcore.io.text_file import read_csv
from avcore.models.gmm import Mixture
from avcore.options import Probability, options
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.metrics import compute_threshold
from avcore.training.ubm import EmOptions, train_mixture
from ebd.common.options import Paper
from ebd.schmm.model import Schmm
from ebd.schmm.ubm import UbmBundle
from ebd.training.corpus import SchmmCorpus, concatenate_speech_frames, load_schmm_utterances
from ebd.training.protocol import KNOWN, TARGET, build_protocol
from ebd.training.scoring import score_schmm_protocol

_PAPER_STATE_COUNTS = (5, 10, 20)


@options
class UbmTraining(Experiment):
    """Trains a UBM by EM, and writes it with its thresholds to ubm.safetensors.

    Attributes:
        manifest: CSV file of background speech; only its `path` column is read.
        calibration: Pass-phrase manifest on which the thresholds are set. None stores no thresholds.
        group: The group of `calibration` that supplies the trials.
        false_accepts: The maximum fraction of KNOWN trials that a threshold accepts.
        system: The system that the thresholds are set for, at 5, 10, 20 and `system.states` states.
        em: The size of the UBM and its EM schedule.
    """

    manifest: Path
    calibration: Path | None = None
    group: str | int = "A"
    false_accepts: Probability = 0.01
    system: Paper = Paper()
    em: EmOptions = EmOptions()

    def run(self, output_directory: Path) -> ExperimentResult:
        """Write the UBM to `output_directory`, and return its mean log-likelihood and thresholds."""
        paths = sorted(self.manifest.parent / path for (path,) in read_csv(self.manifest, ["path"]))
        if not paths:
            raise FileError(self.manifest, "lists no file")
        frames = concatenate_speech_frames(load_schmm_utterances(paths, self))
        ubm, log_likelihood = train_mixture(
            frames,
            self.em,
            seed=self.seed,
            output_directory=output_directory,
            name="ubm",
            device=self.torch_device,
        )
        thresholds = self._fit_thresholds(ubm, self.calibration) if self.calibration else {}
        ubm_path = output_directory / "ubm.safetensors"
        UbmBundle(ubm, thresholds).write(ubm_path)
        print(f"UBM: {ubm_path}")
        return ExperimentResult(
            {"log-likelihood": log_likelihood}, {"frames": len(frames), "thresholds": thresholds}
        )

    def _fit_thresholds(self, ubm: Mixture, manifest_path: Path) -> dict[int, tuple[float, float]]:
        """Return, by state count, the thresholds for enrolments of one and of two utterances.

        Each is the maximum over enrolment with and without extra speech.
        """
        corpus = SchmmCorpus.load(manifest_path, self)
        thresholds, table_rows = {}, []
        for state_count in sorted({*_PAPER_STATE_COUNTS, self.system.states}):
            schmm = Schmm(ubm, replace(self.system, states=state_count)).to(self.torch_device)
            client_rows = corpus.select_clients(str(self.group), state_count)
            threshold_by_occurrences = {}
            for occurrence_count in (1, 2):
                scores_by_enrolment: dict[str, tuple[np.ndarray, np.ndarray]] = {}
                for use_extra_speech, suffix in ((False, ""), (True, ", extra")):
                    protocol = build_protocol(client_rows, occurrence_count, self.seed, use_extra_speech)
                    if not (protocol.kinds == KNOWN).any():
                        raise FileError(
                            manifest_path,
                            f"group {self.group} needs two speakers with a phrase in three sessions",
                        )
                    title = f"{state_count} states"
                    scores = score_schmm_protocol(
                        schmm, protocol, corpus.utterances, use_video=False, progress_title=title
                    ).fused
                    scores_by_enrolment[f"{occurrence_count}-occ{suffix}"] = (
                        scores[protocol.kinds == KNOWN],
                        scores[protocol.kinds == TARGET],
                    )
                threshold = threshold_by_occurrences[occurrence_count] = max(
                    compute_threshold(known_scores, self.false_accepts)
                    for known_scores, _ in scores_by_enrolment.values()
                )
                table_rows += [
                    [str(state_count), enrolment, *_format_operating_point(threshold, *trial_scores)]
                    for enrolment, trial_scores in scores_by_enrolment.items()
                ]
            thresholds[state_count] = threshold_by_occurrences[1], threshold_by_occurrences[2]
        header = ["states", "enrolment", "threshold", "KNOWN accepted %", "true takes rejected %"]
        print_table(f"On the calibration trials, group {self.group}", header, table_rows, text_column_count=2)
        return thresholds


def _format_operating_point(
    threshold: float, impostor_scores: np.ndarray, target_scores: np.ndarray
) -> list[str]:
    """Return the table cells of `threshold`, and of its false accept and false reject rates in percent."""
    return [
        format_number(threshold, 3),
        format_number(100 * (impostor_scores > threshold).mean(), 2),
        format_number(100 * (target_scores <= threshold).mean(), 2),
    ]
