"""experiment=repere_decision: the weights of the default, log-linear fusion."""

from collections.abc import Iterable
from pathlib import Path

from avcore.cli.console import format_number, print_table
from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.fusion.log_linear.features.table import STORED_FEATURE_NAMES
from repere.fusion.log_linear.model import write_weights
from repere.pipeline.models import ModelRegistry
from repere.settings import Settings
from repere.training.data.corpus import VideoCorpus
from repere.training.data.log_linear_examples import (
    NamingExample,
    collect_timeline_examples,
    collect_video_examples,
)
from repere.training.data.timeline_corpus import TimelineCorpus, TimelineCorpusOptions, read_timeline_corpora
from repere.training.modules.log_linear import fit_weights

WEIGHTS_FILE_NAME = "decision.safetensors"
VIDEO_GROUP = ""  # the key of the video corpus's examples, which are never held out


@options
class LogLinearTraining(Experiment):
    """Trains the file for `fusion.model` under the default fusion."""

    corpora: dict[str, TimelineCorpusOptions]
    """The timeline corpora, by name."""
    train: Path | None = None
    """The directory of a video corpus to train on as well."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Write the weights to `output_directory`, and return them by feature name."""
        examples_by_programme = self.collect_examples(read_timeline_corpora(self.corpora).values())
        weights = fit_weights(
            [example for examples in examples_by_programme.values() for example in examples], output_directory
        )
        write_weights(output_directory / WEIGHTS_FILE_NAME, weights)
        weights_by_name = {STORED_FEATURE_NAMES[feature]: weight for feature, weight in weights.items()}
        rows = [[name, format_number(weight, 2)] for name, weight in weights_by_name.items()]
        print_table("Weights", ["feature", "log-odds"], rows)
        return ExperimentResult({}, {"weights": weights_by_name})

    def collect_examples(self, corpora: Iterable[TimelineCorpus]) -> dict[str, list[NamingExample]]:
        """Return the examples of `corpora` by programme, and those of `train` under `VIDEO_GROUP`."""
        examples_by_programme = collect_timeline_examples(corpora)
        examples_by_programme[VIDEO_GROUP] = []
        if self.train:
            corpus, models = VideoCorpus.read(self.train), ModelRegistry(Settings(device=self.device))
            examples_by_programme[VIDEO_GROUP] = collect_video_examples(corpus, models, self.cache)
        return examples_by_programme
