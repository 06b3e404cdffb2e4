"""Checkpointed training of the SVMs of S1 and H1."""

from math import ceil
from pathlib import Path

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import nn

from avcore.training.trainer import fit_module
from repere.recognition.svm import SvmProblem

_SVMS_PER_EPOCH = 100


class SvmModule(LightningModule):
    """Fills `solution` for `problem`, one person's SVM per step."""

    def __init__(self, problem: SvmProblem) -> None:
        super().__init__()
        self._problem = problem
        self.solution = nn.Buffer(torch.zeros(problem.person_count, len(problem.points) + 1))

    def configure_optimizers(self) -> None:
        """Return no optimizer: libsvm has its own solver."""

    def training_step(self, step_index: int) -> None:
        """Fit the SVM at `step_index` within the current epoch, if there is such a person."""
        if (person_index := self.current_epoch * _SVMS_PER_EPOCH + step_index) < len(self.solution):
            self.solution[person_index] = torch.from_numpy(self._problem.solve_person(person_index))
            self.log("support_vectors", self.solution[person_index].count_nonzero().float(), batch_size=1)


def train_svms(output_directory: Path, problem: SvmProblem) -> np.ndarray:
    """Return the solution of `problem`, with logs and checkpoints in `output_directory`."""
    module = SvmModule(problem)
    fit_module(
        module,
        list(range(min(problem.person_count, _SVMS_PER_EPOCH))),
        output_directory=output_directory,
        name=problem.system,
        inputs=problem.digest,
        epoch_count=ceil(problem.person_count / _SVMS_PER_EPOCH),
        device=torch.device("cpu"),
    )
    return module.solution.numpy()
