"""Operations on padded batches of variable-length sequences."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor


def make_length_mask(lengths: Tensor, frame_count: int) -> Tensor:
    """Return a (..., `frame_count`) mask that is false on padding, for (...,) `lengths` in frames."""
    return torch.arange(frame_count, device=lengths.device) < lengths.unsqueeze(-1)


def shift_frames(values: Tensor, lengths: Tensor, offset: int) -> Tensor:
    """Return (batch, frames, dims) `values` with frame t replaced by frame t + `offset`.

    Each sequence is extended by repeating its first frame and its last, which `lengths` locates.
    """
    frame_indices = torch.arange(values.shape[1], device=values.device) + offset
    frame_indices = torch.minimum(frame_indices, lengths.unsqueeze(-1) - 1).clamp_min(0)
    return values.gather(1, frame_indices.unsqueeze(-1).expand_as(values))


def drop_leading_frames(values: Tensor, start_indices: Tensor) -> Tensor:
    """Return (batch, frames, dims) `values` with each sequence starting at its entry of `start_indices`.

    The shape is unchanged: the last frame is repeated.
    """
    frame_indices = start_indices.unsqueeze(-1) + torch.arange(values.shape[1], device=values.device)
    frame_indices = frame_indices.clamp_max(values.shape[1] - 1)
    return values.gather(1, frame_indices.unsqueeze(-1).expand_as(values))


def compute_moving_mean(values: Tensor, lengths: Tensor, radius_frames: int) -> Tensor:
    """Return the mean of (batch, frames) `values` over `radius_frames` on each side, within `lengths`."""
    shifted_values = [
        shift_frames(values.unsqueeze(-1), lengths, offset)
        for offset in range(-radius_frames, radius_frames + 1)
    ]
    return torch.cat(shifted_values, dim=-1).mean(-1)


def iter_batch_indices(sizes: Sequence[int], max_padded_size: int) -> Iterator[list[int]]:
    """Yield batches of indices into `sizes`, in order of decreasing size.

    A batch padded to its largest item has at most `max_padded_size` elements, unless it has only one item.
    """
    sorted_indices = sorted(range(len(sizes)), key=lambda index: -sizes[index])
    start = 0
    while start < len(sorted_indices):
        batch_size = max(1, max_padded_size // max(1, sizes[sorted_indices[start]]))
        yield sorted_indices[start : start + batch_size]
        start += batch_size
