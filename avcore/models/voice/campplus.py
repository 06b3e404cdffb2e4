"""The CAM++ speaker encoder (Wang et al., 2023), with 3D-Speaker's weights, over padded utterances.

Batch normalization is frozen, and folded into the preceding layer where there is one. Padding is zeroed
before each convolution over time and left out of each mean, so an embedding does not depend on its batch.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from avcore.dsp.fbank import KaldiFilterBank
from avcore.dsp.padding import make_length_mask
from avcore.models.checkpoint import load_state_dict
from avcore.models.hub import fetch_model_file
from avcore.models.voice.selection import CAMPPLUS_FILE

MEL_BAND_COUNT = 80
EMBEDDING_SIZE = 192
_HEAD_CHANNELS, _BOTTLENECK_CHANNELS, _GROWTH_CHANNELS = 32, 128, 32
_BLOCKS = ((12, 1), (24, 2), (16, 2))  # the layer count and dilation of each dense block


class _FrozenBatchNorm(nn.Module):
    def __init__(self, channel_count: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channel_count))
        self.bias = nn.Parameter(torch.zeros(channel_count))

    def forward(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.bias, values, self.weight)


def _create_head_convolution(input_channels: int, kernel_size: int, band_stride: int) -> nn.Conv2d:
    return nn.Conv2d(input_channels, _HEAD_CHANNELS, kernel_size, (band_stride, 1), kernel_size // 2)


class _ResidualBlock(nn.Module):
    def __init__(self, band_stride: int) -> None:
        super().__init__()
        self.first = _create_head_convolution(_HEAD_CHANNELS, 3, band_stride)
        self.second = _create_head_convolution(_HEAD_CHANNELS, 3, 1)
        self.shortcut = _create_head_convolution(_HEAD_CHANNELS, 1, 2) if band_stride == 2 else nn.Identity()

    def forward(self, maps: Tensor, mask: Tensor) -> Tensor:
        hidden = self.first(maps).mul_(mask).relu_()
        return self.second(hidden).add_(self.shortcut(maps)).mul_(mask).relu_()


class _DenseLayer(nn.Module):
    """A TDNN layer whose output is gated by the context of its utterance and segment."""

    def __init__(self, input_channels: int, dilation: int) -> None:
        super().__init__()
        self.norm = _FrozenBatchNorm(input_channels)
        self.bottleneck = nn.Linear(input_channels, _BOTTLENECK_CHANNELS)
        self.local = nn.Conv1d(
            _BOTTLENECK_CHANNELS, _GROWTH_CHANNELS, 3, padding=dilation, dilation=dilation, bias=False
        )
        self.squeeze = nn.Linear(_BOTTLENECK_CHANNELS, _BOTTLENECK_CHANNELS // 2)
        self.excite = nn.Linear(_BOTTLENECK_CHANNELS // 2, _GROWTH_CHANNELS)

    def forward(self, values: Tensor, mask: Tensor, pooling: Tensor, segment_indices: Tensor) -> Tensor:
        hidden = (self.bottleneck(self.norm(values).relu_()) * mask).relu_()
        gates = self.excite(self.squeeze(pooling @ hidden).relu_()).sigmoid()  # (utterances, segments, 32)
        growth = self.local(hidden.transpose(1, 2)).transpose(1, 2) * gates.index_select(1, segment_indices)
        return torch.cat([values, growth], dim=-1)


class _DenseBlock(nn.Module):
    def __init__(self, input_channels: int, layer_count: int, dilation: int) -> None:
        super().__init__()
        widths = [input_channels + index * _GROWTH_CHANNELS for index in range(layer_count + 1)]
        self.layers = nn.ModuleList(_DenseLayer(width, dilation) for width in widths[:-1])
        self.norm = _FrozenBatchNorm(widths[-1])
        self.transition = nn.Linear(widths[-1], widths[-1] // 2, bias=False)

    def forward(self, values: Tensor, mask: Tensor, pooling: Tensor, segment_indices: Tensor) -> Tensor:
        for layer in self.layers:
            values = layer(values, mask, pooling, segment_indices)
        return self.transition(self.norm(values).relu_())


class CamPlusPlus(nn.Module):
    """A 2-D residual head and three context-gated dense blocks, from mel powers to unit embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.filter_bank = KaldiFilterBank(MEL_BAND_COUNT)
        # TorchScript reads attributes, but no module constants.
        self.log_floor = torch.finfo(torch.float32).eps  # Kaldi's
        self.min_energy = 1e-4  # Fainter audio is amplified to this mean square, to clear `log_floor`.
        self.segment_frame_count = 100  # after the stride of 2, so 2 s
        self.head_input = _create_head_convolution(1, 3, 1)
        self.head_blocks = nn.ModuleList(_ResidualBlock(stride) for stride in (2, 1, 2, 1))
        self.head_output = _create_head_convolution(_HEAD_CHANNELS, 3, 2)
        channel_count = 128
        self.tdnn = nn.Conv1d(_HEAD_CHANNELS * MEL_BAND_COUNT // 8, channel_count, 5, stride=2, padding=2)
        self.blocks = nn.ModuleList()
        for layer_count, dilation in _BLOCKS:
            self.blocks.append(_DenseBlock(channel_count, layer_count, dilation))
            channel_count = (channel_count + layer_count * _GROWTH_CHANNELS) // 2
        self.norm = _FrozenBatchNorm(channel_count)
        self.projection = nn.Linear(2 * channel_count, EMBEDDING_SIZE)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def load_pretrained(cls) -> CamPlusPlus:
        """Return the encoder with 3D-Speaker's weights, which are downloaded if necessary."""
        encoder = cls()
        encoder.load_state_dict(_convert_state(load_state_dict(fetch_model_file(CAMPPLUS_FILE))))
        return encoder.eval()

    def compute_features(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mel powers, (..., frames, bands), and mean squares, (..., frames), of `samples`."""
        return self.filter_bank(samples)

    def forward(self, features: Tensor, energy: Tensor) -> Tensor:
        """Return unit embeddings, (utterances, 192), of `features` and `energy` without padding."""
        return self.embed_utterances(features, energy, torch.ones_like(energy, dtype=torch.bool))

    def embed_utterances(self, features: Tensor, energy: Tensor, mask: Tensor) -> Tensor:
        """Return unit embeddings of padded utterances; `mask`, (utterances, frames), is false on padding."""
        frame_counts = mask.sum(-1).clamp_min(1)
        weights = (mask / frame_counts.unsqueeze(-1)).unsqueeze(1)  # (utterances, 1, frames)
        gain = (self.min_energy / (weights @ energy.unsqueeze(-1)).clamp_min(1e-12)).clamp_min(1.0)
        fbank = (features * gain).clamp_min(self.log_floor).log()
        fbank = (fbank - weights @ fbank) * mask.unsqueeze(-1)

        head_mask = mask[:, None, None].to(fbank.dtype)
        maps = self.head_input(fbank.transpose(1, 2).unsqueeze(1)).mul_(head_mask).relu_()
        for head_block in self.head_blocks:
            maps = head_block(maps, head_mask)
        maps = self.head_output(maps).mul_(head_mask).relu_()  # (utterances, channels, bands, frames)
        values = self.tdnn(maps.flatten(1, 2)).relu_().transpose(1, 2)  # (utterances, frames, channels)

        frame_counts = torch.div(frame_counts + 1, 2, rounding_mode="floor")
        mask = make_length_mask(frame_counts, values.shape[1]).to(values.dtype)
        weights = (mask / frame_counts.unsqueeze(-1)).unsqueeze(1)
        frame_indices = torch.arange(values.shape[1], device=values.device)
        segment_indices = torch.div(frame_indices, self.segment_frame_count, rounding_mode="floor")
        segments = segment_indices[:: self.segment_frame_count].unsqueeze(-1)
        membership = (segments == segment_indices) * mask.unsqueeze(1)  # (utterances, segments, frames)
        pooling = weights + membership / membership.sum(-1, keepdim=True).clamp_min(1)
        for block in self.blocks:
            values = block(values, mask.unsqueeze(-1), pooling, segment_indices)
        values = self.norm(values).relu_()

        means = weights @ values
        correction = (frame_counts / (frame_counts - 1).clamp_min(1))[:, None, None]  # Bessel's
        deviations = (weights @ (values - means).square() * correction).clamp_min(1e-12).sqrt()
        return nn.functional.normalize(self.projection(torch.cat([means, deviations], dim=-1))[:, 0], dim=-1)


def _convert_state(source: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the parameters of `CamPlusPlus` for `source`, a state dict with 3D-Speaker's keys."""
    state: dict[str, Tensor] = {}

    def add_layer(name: str, layer: str | None, norm: str | None = None) -> None:
        weight, bias = source.get(f"{layer}.weight"), source.get(f"{layer}.bias")
        if weight is not None and weight.shape[2:] == (1,):  # a pointwise convolution
            weight = weight[..., 0]
        if norm:
            scale = source.get(f"{norm}.weight", 1) * (source[f"{norm}.running_var"] + 1e-5).rsqrt()
            bias = source.get(f"{norm}.bias", 0) - scale * source[f"{norm}.running_mean"]
            weight = scale if weight is None else weight * scale.view(-1, *[1] * (weight.ndim - 1))
        parameters = {f"{name}.weight": weight, f"{name}.bias": bias}
        state.update({key: tensor for key, tensor in parameters.items() if tensor is not None})

    add_layer("head_input", "head.conv1", "head.bn1")
    for index, key in enumerate(["head.layer1.0", "head.layer1.1", "head.layer2.0", "head.layer2.1"]):
        add_layer(f"head_blocks.{index}.first", f"{key}.conv1", f"{key}.bn1")
        add_layer(f"head_blocks.{index}.second", f"{key}.conv2", f"{key}.bn2")
        if index % 2 == 0:
            add_layer(f"head_blocks.{index}.shortcut", f"{key}.shortcut.0", f"{key}.shortcut.1")
    add_layer("head_output", "head.conv2", "head.bn2")
    add_layer("tdnn", "xvector.tdnn.linear", "xvector.tdnn.nonlinear.batchnorm")
    for block_index, (layer_count, _) in enumerate(_BLOCKS):
        for index in range(layer_count):
            name, key = (
                f"blocks.{block_index}.layers.{index}",
                f"xvector.block{block_index + 1}.tdnnd{index + 1}",
            )
            add_layer(f"{name}.norm", None, f"{key}.nonlinear1.batchnorm")
            add_layer(f"{name}.bottleneck", f"{key}.linear1", f"{key}.nonlinear2.batchnorm")
            add_layer(f"{name}.local", f"{key}.cam_layer.linear_local")
            add_layer(f"{name}.squeeze", f"{key}.cam_layer.linear1")
            add_layer(f"{name}.excite", f"{key}.cam_layer.linear2")
        key = f"xvector.transit{block_index + 1}"
        add_layer(f"blocks.{block_index}.norm", None, f"{key}.nonlinear.batchnorm")
        add_layer(f"blocks.{block_index}.transition", f"{key}.linear")
    add_layer("norm", None, "xvector.out_nonlinear.batchnorm")
    add_layer("projection", "xvector.dense.linear", "xvector.dense.nonlinear.batchnorm")
    return state
