"""experiment=repere_ldml: the metric of H2."""

from pathlib import Path

import numpy as np
import torch

from avcore.options import options
from avcore.training.experiment import Experiment, ExperimentResult
from repere.head.paper.descriptors import HOG_COLUMNS, compute_descriptor
from repere.recognition.base import stack_groups
from repere.training.data.manifests import PathsByPerson, read_manifest
from repere.training.data.photographs import extract_face_images
from repere.training.modules.ldml import train_metric

METRIC_FILE_NAME = "metric.safetensors"


@options
class LdmlTraining(Experiment):
    """Trains the file for `face.metric`."""

    manifest: Path
    """The photographs: a CSV file, or a directory with one subdirectory per person."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Train on every person of `manifest`, and write the metric to `output_directory`."""
        loss = train_face_metric(read_manifest(self.manifest), output_directory, self.torch_device)
        return ExperimentResult({"loss": loss})


def train_face_metric(paths_by_person: PathsByPerson, output_directory: Path, device: torch.device) -> float:
    """Train on the photographs `paths_by_person` and their mirror images, and return the final loss.

    The metric is written to `METRIC_FILE_NAME` in `output_directory`.
    """
    person_views = [
        np.array([compute_descriptor(face, rgb)[HOG_COLUMNS] for face, rgb in face_images])
        for face_images in extract_face_images(paths_by_person, device, add_mirrored=True).values()
    ]
    views, labels = map(torch.tensor, stack_groups(person_views))
    metric = train_metric(views.float(), labels, output_directory, device)
    metric.save(output_directory / METRIC_FILE_NAME)
    return metric.compute_loss(views.float(), labels).item()
