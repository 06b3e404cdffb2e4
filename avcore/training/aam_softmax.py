"""Fine-tuning of an embedding network with additive angular margin softmax (Deng et al., 2019)."""

from collections.abc import Callable, Sequence

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from avcore.options import Count, Positive, options

_BATCH_NORM_LAYERS = nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm


@options
class AamSoftmaxOptions:
    """The settings of AAM-softmax fine-tuning.

    Attributes:
        epochs: The number of epochs.
        batch: The batch size of each process.
        processes: The number of DDP processes, each with a GPU or a share of the CPU.
        learning_rate: Adam's learning rate.
        margin: The angle added to the target class, in radians.
        sharpness: The scale that converts cosines to logits.
    """

    epochs: Count = 10
    batch: Count = 32
    processes: Count = 1
    learning_rate: Positive = 1e-4
    margin: Positive = 0.2
    sharpness: Positive = 30.0


def compute_aam_softmax_loss(
    embeddings: Tensor, class_centres: Tensor, labels: Tensor, margin_radians: float, scale: float
) -> Tensor:
    """Return the mean loss of (batch, dims) `embeddings` against (classes, dims) `class_centres`.

    `margin_radians` is added to the angle to the class in `labels`, and `scale` multiplies the cosines.
    """
    cosines = normalize(embeddings) @ normalize(class_centres).T
    angles = cosines.clamp(-1 + 1e-6, 1 - 1e-6).acos() + margin_radians * one_hot(labels, len(class_centres))
    return cross_entropy(scale * angles.clamp_max(torch.pi).cos(), labels)


class AamSoftmaxModule(LightningModule):
    """Trains `network` on `(*inputs, labels)` batches. `augment(*inputs)` returns the network's arguments.

    `class_centres` should be each person's mean embedding: with random centres, the first steps would destroy
    the pretrained weights.
    """

    def __init__(
        self,
        network: nn.Module,
        class_centres: Tensor,
        augment: Callable[..., Sequence[Tensor]],
        training_options: AamSoftmaxOptions,
    ) -> None:
        super().__init__()
        self.network, self.class_centres = network, nn.Parameter(normalize(class_centres))
        self._augment, self._options = augment, training_options

    def configure_optimizers(self) -> torch.optim.Optimizer:
        """Return Adam over the network and the class centres."""
        return torch.optim.Adam(self.parameters(), lr=self._options.learning_rate)

    def on_train_epoch_start(self) -> None:
        """Freeze the batch-norm statistics, which a few people would estimate worse than pretraining did."""
        for layer in self.network.modules():
            layer.train(not isinstance(layer, _BATCH_NORM_LAYERS))

    def training_step(self, batch: Sequence[Tensor]) -> Tensor:
        """Return and log the loss of `batch`."""
        *inputs, labels = batch
        embeddings = self.network(*self._augment(*inputs))
        loss = compute_aam_softmax_loss(
            embeddings, self.class_centres, labels, self._options.margin, self._options.sharpness
        )
        self.log("loss", loss, on_step=False, on_epoch=True, sync_dist=True)
        return loss
