"""experiment=finetune_voice and finetune_face: AAM-softmax fine-tuning of an embedding network."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from avcore.cli.console import format_number, print_table
from avcore.errors import FileError
from avcore.io.tensor_file import compute_checksum
from avcore.media.decoder import Media
from avcore.models.checkpoint import save_finetuned
from avcore.models.voice.campplus import CamPlusPlus
from avcore.options import Probability, options
from avcore.training.aam_softmax import AamSoftmaxModule, AamSoftmaxOptions
from avcore.training.experiment import Experiment, ExperimentResult
from avcore.training.metrics import TrialScores
from avcore.training.trainer import fit_module
from repere.head.encoders.embedding import EmbeddingFaceEncoder
from repere.head.options import FaceEmbedding
from repere.speaker.embedding.encoder import load_network
from repere.speaker.frontend import AudioFrontend
from repere.speaker.options import SpeakerOptions, VoiceEmbedding
from repere.training.data.manifests import read_manifest
from repere.training.data.photographs import extract_face_images

_CHUNK_FRAME_COUNT = 200  # of a voice example
_CROP_FRAME_COUNT = 150  # of the random crop of a chunk that one training step uses
_MAX_VALIDATION_EXAMPLE_COUNT = 2000
_EMBEDDING_BATCH_SIZE = 64
_CAMPPLUS_LEARNING_RATE_FACTOR = 0.1
_SCALE_FALSE_ACCEPT_RATE = 0.01  # Distances are rescaled so that the threshold at this rate is unchanged.


class _Validation(NamedTuple):
    eer: float  # in percent
    threshold_distance: float  # at _SCALE_FALSE_ACCEPT_RATE


@options
class _FineTuning(Experiment):
    """The steps that both networks share. A dataset holds one tensor for each input of the network."""

    manifest: Path
    """A CSV file, or a directory with one subdirectory per person."""
    held_out: Probability = 0.2
    """The fraction of the people who are held out, to measure the EER and the scale of the distances."""
    training: AamSoftmaxOptions = AamSoftmaxOptions()
    """The loss and the optimisation."""

    def fine_tune_network(
        self,
        network: nn.Module,
        network_name: str,
        person_datasets: list[TensorDataset],
        output_directory: Path,
    ) -> ExperimentResult:
        """Fine-tune `network` on `person_datasets`, one per person, and write it to `output_directory`.

        Return the EER in percent on the held-out people, before and after.
        """
        validation_datasets, training_datasets = self._split_people(person_datasets)
        before = self._validate_network(network, validation_datasets)
        inputs, labels = _concatenate_datasets(training_datasets)
        class_centres = torch.stack(
            [self._compute_embeddings(network, dataset.tensors).mean(0) for dataset in training_datasets]
        )
        tensors = {f"input {index}": tensor for index, tensor in enumerate(inputs)}
        checksum = compute_checksum(tensors | {"labels": labels, "class_centres": class_centres.half()})
        fit_module(
            AamSoftmaxModule(network, class_centres, self.augment_batch, self.training),
            DataLoader(TensorDataset(*inputs, labels), self.training.batch, shuffle=True),
            output_directory=output_directory,
            name=network_name,
            inputs=(self.training, self.seed, checksum),
            epoch_count=self.training.epochs,
            device=self.torch_device,
            process_count=self.training.processes,
        )
        after = self._validate_network(network, validation_datasets)
        scale = before.threshold_distance / after.threshold_distance
        save_finetuned(output_directory / "weights.safetensors", network, network_name, scale)
        print_table(
            f"Pairs of {len(validation_datasets)} people who were not trained on",
            ["", "EER %"],
            [["before", format_number(before.eer, 2)], ["after", format_number(after.eer, 2)]],
        )
        return ExperimentResult({"EER before": before.eer, "EER after": after.eer})

    def augment_batch(self, *inputs: Tensor) -> Sequence[Tensor]:
        """Return a random augmentation of the network's `inputs`."""
        raise NotImplementedError

    def compute_distances(self, embeddings: Tensor) -> Tensor:
        """Return the pairwise distances of the unit-norm `embeddings`, as inference measures them."""
        raise NotImplementedError

    def _split_people(
        self, person_datasets: list[TensorDataset]
    ) -> tuple[list[TensorDataset], list[TensorDataset]]:
        """Return the validation datasets and the training datasets."""
        datasets = [dataset for dataset in person_datasets if len(dataset) > 1]
        random.Random(self.seed).shuffle(datasets)
        held_out_count = max(2, round(self.held_out * len(datasets)))
        if len(datasets) < held_out_count + 2:
            raise FileError(self.manifest, "needs at least four people with two examples each")
        max_example_count = max(2, _MAX_VALIDATION_EXAMPLE_COUNT // held_out_count)
        validation_datasets = [
            TensorDataset(*dataset[:max_example_count]) for dataset in datasets[:held_out_count]
        ]
        return validation_datasets, datasets[held_out_count:]

    @torch.no_grad()
    def _compute_embeddings(self, network: nn.Module, inputs: Sequence[Tensor]) -> Tensor:
        network.to(self.torch_device).eval()
        batches = zip(*(tensor.split(_EMBEDDING_BATCH_SIZE) for tensor in inputs), strict=True)
        embeddings = [network(*(tensor.to(self.torch_device) for tensor in batch)).cpu() for batch in batches]
        return nn.functional.normalize(torch.cat(embeddings))

    def _validate_network(self, network: nn.Module, person_datasets: list[TensorDataset]) -> _Validation:
        """Score every pair of examples in `person_datasets` as a verification trial."""
        inputs, labels = _concatenate_datasets(person_datasets)
        rows, columns = np.triu_indices(len(labels), 1)
        distances = self.compute_distances(self._compute_embeddings(network, inputs)).numpy()[rows, columns]
        row_labels, column_labels = labels.numpy()[rows], labels.numpy()[columns]
        is_target = row_labels == column_labels
        eer = TrialScores(-distances, is_target, row_labels, column_labels).compute_eer()
        return _Validation(eer, float(np.quantile(distances[~is_target], _SCALE_FALSE_ACCEPT_RATE)))


@options
class VoiceFineTuning(_FineTuning):
    """Trains the file for `voice.weights`."""

    voice: VoiceEmbedding = VoiceEmbedding()
    """The pretrained network."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Fine-tune on chunks of each speaker's speech, and write the weights to `output_directory`."""
        _check_pretrained(self.voice.weights)
        network = load_network(self.voice.network_name, self.voice.source)
        frontend = AudioFrontend(network.compute_features, SpeakerOptions().speech_threshold, "cpu")
        datasets = []
        for paths in read_manifest(self.manifest).values():
            recordings = [frontend.extract_features(Media.open(path).iter_audio()) for path in paths]
            regions = [(audio, slice(*region)) for audio in recordings for region in audio.speech_regions]
            features = [audio.features[frames] for audio, frames in regions]
            energy = [audio.energy[frames] for audio, frames in regions]
            if sum(map(len, features)) >= _CHUNK_FRAME_COUNT:
                datasets.append(TensorDataset(_split_chunks(features), _split_chunks(energy)))
        experiment = self
        if isinstance(network, CamPlusPlus):
            # With its batch normalization frozen, one step on the first layers destroys the embeddings.
            for layer in (network.head_input, network.head_blocks, network.head_output, network.tdnn):
                layer.requires_grad_(False)
            learning_rate = _CAMPPLUS_LEARNING_RATE_FACTOR * self.training.learning_rate
            experiment = replace(self, training=replace(self.training, learning_rate=learning_rate))
        return experiment.fine_tune_network(network, self.voice.network_name, datasets, output_directory)

    def augment_batch(self, *inputs: Tensor) -> Sequence[Tensor]:
        """Return the same random crop in time of each of `inputs` (examples, frames, ...)."""
        start_frame = random.randrange(_CHUNK_FRAME_COUNT - _CROP_FRAME_COUNT + 1)
        return [tensor.narrow(1, start_frame, _CROP_FRAME_COUNT) for tensor in inputs]

    def compute_distances(self, embeddings: Tensor) -> Tensor:
        """Return the pairwise cosine distances of the unit-norm `embeddings`."""
        return 1 - embeddings @ embeddings.T


@options
class FaceFineTuning(_FineTuning):
    """Trains the file for `face.weights`."""

    face: FaceEmbedding = FaceEmbedding()
    """The pretrained network."""

    def run(self, output_directory: Path) -> ExperimentResult:
        """Fine-tune on each person's aligned face crops, and write the weights to `output_directory`."""
        _check_pretrained(self.face.weights)
        encoder = EmbeddingFaceEncoder(self.face)
        datasets = [
            TensorDataset(torch.from_numpy(np.stack([encoder.crop_face(face, rgb) for face, rgb in images])))
            for images in extract_face_images(read_manifest(self.manifest), self.torch_device).values()
        ]
        return self.fine_tune_network(encoder.network, self.face.network, datasets, output_directory)

    def augment_batch(self, *inputs: Tensor) -> Sequence[Tensor]:
        """Mirror a random half of the crops (examples, height, width, 3), the only tensor of `inputs`."""
        [crops] = inputs
        is_mirrored = torch.rand(len(crops), 1, 1, 1, device=crops.device) < 0.5
        return [torch.where(is_mirrored, crops.flip(2), crops)]

    def compute_distances(self, embeddings: Tensor) -> Tensor:
        """Return the pairwise L2 distances of the unit-norm `embeddings`."""
        return torch.cdist(embeddings, embeddings)


def _concatenate_datasets(person_datasets: list[TensorDataset]) -> tuple[list[Tensor], Tensor]:
    """Return the network inputs of all `person_datasets`, and each example's dataset index as its label."""
    input_groups = zip(*(dataset.tensors for dataset in person_datasets), strict=True)
    labels = torch.repeat_interleave(torch.tensor([len(dataset) for dataset in person_datasets]))
    return [torch.cat(tensors) for tensors in input_groups], labels


def _split_chunks(regions: list[Tensor]) -> Tensor:
    """Join `regions` (frames, ...) and cut them into (chunks, frames, ...), dropping the remainder."""
    return torch.cat(regions).unfold(0, _CHUNK_FRAME_COUNT, _CHUNK_FRAME_COUNT).movedim(-1, 1)


def _check_pretrained(weights_path: Path | None) -> None:
    if weights_path:
        raise FileError(
            weights_path, "fine-tuning starts from the pretrained network; put all the people in one manifest"
        )
