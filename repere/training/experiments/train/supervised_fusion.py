"""experiment=repere_fusion: the supervised fusion for a system's recognisers."""

from functools import partial
from pathlib import Path

from avcore.cli.console import format_number, print_table
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.fusion.supervised.model import FUSION_MODEL_FORMAT
from repere.pipeline.models import ModelRegistry
from repere.settings import Settings
from repere.training.data.corpus import VideoCorpus
from repere.training.modules.supervised_fusion import select_fusion_model
from repere.training.modules.svm import train_svms

FUSION_FILE_NAME = "fusion.safetensors"


@options
class SupervisedFusionTraining(Experiment):
    """Trains the file for `fusion.model` under `fusion=supervised`."""

    train: Path
    """The directory of the training corpus."""
    settings: Settings
    """The settings with which the videos are analysed and the people recognised."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Write the model to `output_directory`, and return each task's cross-validated EGER in percent."""
        corpus, models = VideoCorpus.read(self.train), ModelRegistry(self.settings)
        selection = select_fusion_model(
            corpus,
            corpus.analyse_videos(models, self.cache),
            corpus.extract_entries(models, self.cache),
            self.settings,
            partial(train_svms, output_directory),
            self.seed,
            output_directory,
        )
        FUSION_MODEL_FORMAT.write(output_directory / FUSION_FILE_NAME, selection.model)
        kinds = selection.selected_kinds
        print_table(
            "Chosen by cross-validation by show",
            ["task", "classifier", "EGER %"],
            [[task, kind, format_number(selection.egers[task][kind])] for task, kind in kinds.items()],
            text_column_count=2,
        )
        return ExperimentResult({task: selection.egers[task][kind] for task, kind in kinds.items()})
