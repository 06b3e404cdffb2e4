"""experiment=repere_positions: the screen positions of each programme's name captions."""

from pathlib import Path

from avcore.errors import FileError
from avcore.io.text_file import open_text
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.pipeline.models import ModelRegistry
from repere.settings import Settings
from repere.training.data.corpus import VideoCorpus
from repere.written.positions import learn_positions, write_positions


@options
class PositionTraining(Experiment):
    """Trains the file for `ocr.positions`."""

    train: Path
    """The directory of the training corpus."""
    settings: Settings
    """The settings with which the videos are analysed."""
    names: Path | None = None
    """A text file with one known name per line. By default, the labels of the reference."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Write the positions to `output_directory`, and return their count for each programme."""
        corpus = VideoCorpus.read(self.train)
        if self.names:
            with open_text(self.names) as file:
                names = file.read().splitlines()
        else:
            names = corpus.get_all_labels()
        analyses = corpus.analyse_videos(ModelRegistry(self.settings), self.cache)
        if not (positions := learn_positions(analyses.values(), names)):
            raise FileError(self.train, "no caption contains a name of the list")
        write_positions(output_directory / "positions.safetensors", positions)
        return ExperimentResult({programme: len(boxes) for programme, boxes in positions.items()})
