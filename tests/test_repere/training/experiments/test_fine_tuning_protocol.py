"""Fine-tuning, on a linear network whose inputs have planted identity and nuisance dimensions."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import TensorDataset

from avcore.errors import FileError
from avcore.models.checkpoint import load_finetuned
from avcore.training.aam_softmax import AamSoftmaxOptions
from repere.training.experiments.train.fine_tuning import FaceFineTuning, VoiceFineTuning

EXAMPLE_COUNT = 8  # per person


def make_crops(person_count):
    """Return (people, examples, 4, 1, 3) crops: two rows of identity, and two of stronger noise."""
    identity = torch.randn(person_count, 1, 2, 1, 3) + 0.1 * torch.randn(person_count, EXAMPLE_COUNT, 2, 1, 3)
    return torch.cat([identity, 3 * torch.randn(person_count, EXAMPLE_COUNT, 2, 1, 3)], dim=2)


@torch.no_grad()
def compute_impostor_quantile(network, crops):
    embeddings = nn.functional.normalize(network(crops.flatten(0, 1)))
    labels = torch.arange(len(embeddings)) // EXAMPLE_COUNT
    return np.quantile(torch.cdist(embeddings, embeddings)[labels != labels[:, None]], 0.01)


def test_fine_tuning_removes_a_nuisance_for_held_out_people_and_keeps_the_threshold(tmp_path):
    torch.manual_seed(0)
    pretrained = nn.Sequential(nn.Flatten(), nn.Linear(12, 12, bias=False))
    nn.init.eye_(pretrained[1].weight)
    training = AamSoftmaxOptions(epochs=4, learning_rate=0.05)
    experiment = FaceFineTuning(
        data_root=tmp_path, device="cpu", manifest=tmp_path, held_out=0.4, training=training
    )
    datasets = [TensorDataset(crops) for crops in make_crops(80)]
    eers = experiment.fine_tune_network(deepcopy(pretrained), "dlib", datasets, tmp_path).headline
    assert eers["EER before"] > 35 and eers["EER after"] < 10

    fine_tuned = deepcopy(pretrained)
    scale = load_finetuned(tmp_path / "weights.safetensors", fine_tuned, "dlib")
    new_crops = make_crops(60)
    expected_scale = compute_impostor_quantile(pretrained, new_crops) / compute_impostor_quantile(
        fine_tuned, new_crops
    )
    assert scale == pytest.approx(expected_scale, rel=0.2)


def test_fewer_than_four_people_with_two_examples_are_an_error(tmp_path):
    datasets = [TensorDataset(torch.zeros(example_count, 1)) for example_count in (2, 2, 2, 1)]
    with pytest.raises(FileError, match="at least four people"):
        FaceFineTuning(data_root=tmp_path, manifest=tmp_path).fine_tune_network(
            nn.Identity(), "dlib", datasets, tmp_path
        )


def test_a_voice_crop_keeps_features_and_energy_aligned(tmp_path):
    energy = torch.arange(200.0)[None]
    features, energy = VoiceFineTuning(data_root=tmp_path, manifest=tmp_path).augment_batch(
        energy[..., None], energy
    )
    assert energy.shape == (1, 150) and torch.equal(features[..., 0], energy)


@pytest.mark.parametrize("modality", ["voice", "face"])
def test_fine_tuned_weights_cannot_be_fine_tuned_again(run_in_process, tmp_path, modality):
    with pytest.raises(FileError, match="starts from the pretrained network"):
        run_in_process(f"finetune_{modality}", f"{modality}.weights={tmp_path / 'weights.safetensors'}")
