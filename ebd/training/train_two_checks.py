"""The experiment that trains all weights and thresholds of the default system."""

from collections import defaultdict
from pathlib import Path

from avcore.errors import FileError
from avcore.io.text_file import read_csv
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from ebd.training.corpus import read_manifest
from ebd.training.train_extractor import train_extractor
from ebd.training.train_scorer import fit_scorer
from ebd.two_checks.checkpoint import ScorerCheckpoint


@options
class TwoCheckTraining(Experiment):
    """Trains the extractor, fits the scorer, and writes both with their thresholds to checks.safetensors.

    Attributes:
        manifest: CSV file of text-independent speech for the extractor, with columns `path` and `speaker`.
        calibration: Pass-phrase manifest on which the checks and the thresholds are fitted.
        group: The group of `calibration` that supplies the trials.
    """

    manifest: Path
    calibration: Path
    group: str | int = "A"

    def run(self, output_directory: Path) -> ExperimentResult:
        """Write the checkpoint to `output_directory`, and return its default threshold."""
        paths_by_speaker = defaultdict(list)
        for path, speaker in sorted(read_csv(self.manifest, ["path", "speaker"])):
            paths_by_speaker[speaker].append(self.manifest.parent / path)
        rows = [row for row in read_manifest(self.calibration) if row.group == str(self.group)]
        if not rows:
            raise FileError(self.calibration, f"has no group {self.group}")
        scorer = train_extractor(paths_by_speaker, self.seed, output_directory, self.torch_device)
        calibration = fit_scorer(scorer, rows, self)
        checkpoint_path = output_directory / "checks.safetensors"
        ScorerCheckpoint(scorer, calibration).write(checkpoint_path)
        print(f"Weights: {checkpoint_path}")
        return ExperimentResult({"threshold": calibration.get_threshold()})
