"""experiment=repere_svms: the SVMs of S1 and H1, stored in a gallery."""

from pathlib import Path

import numpy as np

from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.gallery.store import Gallery
from repere.head.options import PaperFace
from repere.pipeline.models import build_gallery_matchers
from repere.recognition.svm import SvmProblem
from repere.settings import Settings
from repere.speaker.options import PaperVoice
from repere.training.modules.svm import train_svms


@options
class SvmTraining(Experiment):
    """Trains the SVMs in advance, so that `identify` need not fit them at start-up."""

    gallery: Path
    """The gallery to train on, and to store the SVMs in."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Store the SVMs, and return each system's person count. Checkpoints go to `output_directory`."""
        gallery = Gallery(self.gallery)
        person_counts: dict[str, float | None] = {}

        def train_and_store(problem: SvmProblem) -> np.ndarray:
            solution = train_svms(output_directory, problem)
            gallery.store_classifier(problem.system, problem.digest, solution)
            person_counts[problem.system] = float(problem.person_count)
            return solution

        settings = Settings(
            voice=PaperVoice(recognisers=("gsv_svm",)), face=PaperFace(recognisers=("dct_svm",))
        )
        build_gallery_matchers(gallery, settings, train_and_store)
        return ExperimentResult(person_counts)
