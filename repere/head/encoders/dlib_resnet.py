"""dlib's 29-layer face ResNet (King, 2017), run in PyTorch with the weights of dlib's model file."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from avcore.models.hub import get_installed_file

_WEIGHTS_MEMBER = "face_recognition_models/models/dlib_face_recognition_resnet_model_v1.dat"
_CHANNEL_COUNTS = [32] * 4 + [64] * 4 + [128] * 3 + [256] * 4  # of the stem, then of each block
_EMBEDDING_SIZE = 128

# The attribute names `stem`, `blocks`, `first`, `second` and `project` are keys in fine-tuned weight files.


class ResidualBlock(nn.Module):
    """Two 3 x 3 convolutions and a shortcut. With `is_downsampling`, both halve the resolution."""

    def __init__(self, input_channel_count: int, output_channel_count: int, is_downsampling: bool) -> None:
        super().__init__()
        self.is_downsampling = is_downsampling
        stride, padding = (2, 0) if is_downsampling else (1, 1)
        self.first = nn.Conv2d(input_channel_count, output_channel_count, 3, stride=stride, padding=padding)
        self.second = nn.Conv2d(output_channel_count, output_channel_count, 3, padding=1)

    def forward(self, inputs: Tensor) -> Tensor:
        """Return the block's output for `inputs` (faces, channels, height, width)."""
        shortcut, residual = inputs, self.second(self.first(inputs).relu())
        if self.is_downsampling:  # dlib adds tensors of unequal shapes by zero-padding each dimension.
            shortcut = F.avg_pool2d(shortcut, 2)
            residual = F.pad(
                residual, (0, shortcut.shape[3] - residual.shape[3], 0, shortcut.shape[2] - residual.shape[2])
            )
            shortcut = F.pad(shortcut, (0, 0, 0, 0, 0, residual.shape[1] - shortcut.shape[1]))
        return (shortcut + residual).relu()


class DlibResNet(nn.Module):
    """The network, with dlib's affine layers folded into the convolutions."""

    input_side_pixels = 150
    # The mean norm of its outputs. Their directions discriminate better than the outputs, so they are
    # normalised and then multiplied by this.
    embedding_scale = 1.42

    def __init__(self) -> None:
        super().__init__()
        self.mean_rgb = nn.Buffer(torch.tensor([122.782, 117.001, 104.298]), persistent=False)
        self.stem = nn.Conv2d(3, _CHANNEL_COUNTS[0], 7, stride=2)
        block_shapes = list(pairwise(_CHANNEL_COUNTS))
        self.blocks = nn.Sequential()
        for index, (input_count, output_count) in enumerate(block_shapes):
            is_downsampling = input_count != output_count or index == len(block_shapes) - 1
            self.blocks.append(ResidualBlock(input_count, output_count, is_downsampling))
        self.project = nn.Linear(_CHANNEL_COUNTS[-1], _EMBEDDING_SIZE, bias=False)

    @classmethod
    @torch.no_grad()
    def load_pretrained(cls) -> Self:
        """Return the network in evaluation mode, with the weights of the face_recognition_models package."""
        network = cls()
        weights_path = get_installed_file("face_recognition_models", _WEIGHTS_MEMBER)
        parameters = _iter_layer_parameters(weights_path.read_bytes())
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                weight, bias = next(parameters).split(layer.weight.numel())
                affine_scale, affine_shift = next(parameters).chunk(2)
                layer.weight.copy_(weight.view_as(layer.weight) * affine_scale[:, None, None, None])
                layer.bias.copy_(bias * affine_scale + affine_shift)
        network.project.weight.copy_(next(parameters).view(_CHANNEL_COUNTS[-1], -1).T)
        return network.eval()

    def forward(self, crops: Tensor) -> Tensor:
        """Return the embeddings (faces, 128) of aligned uint8 RGB `crops` (faces, 150, 150, 3)."""
        inputs = ((crops - self.mean_rgb) / 256).permute(0, 3, 1, 2)
        feature_maps = self.blocks(F.max_pool2d(self.stem(inputs).relu(), 3, stride=2))
        return self.project(feature_maps.mean(dim=(2, 3)))


def _iter_layer_parameters(model_bytes: bytes) -> Iterator[Tensor]:
    """Yield the flat parameters of each layer in `model_bytes` that has any, starting at the input.

    In dlib's serialisation, a layer's name is followed by a version, four dimensions and the float32 values.
    """
    stream = io.BytesIO(model_bytes)

    def read_integer() -> int:
        return int.from_bytes(stream.read(stream.read(1)[0]), "little")

    for layer_name in re.finditer(rb"\x01(\x05con_4|\x07affine_|\x04fc_2)", model_bytes):
        stream.seek(layer_name.end())
        skip_count = 2 if layer_name[1].endswith(b"fc_2") else 0  # A linear layer starts with its two sizes.
        _, *shape = [read_integer() for _ in range(skip_count + 5)][skip_count:]
        yield torch.tensor(np.frombuffer(model_bytes, "<f4", int(np.prod(shape)), stream.tell()))
