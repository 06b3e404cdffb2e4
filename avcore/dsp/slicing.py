"""Excerpts of an audio stream that is read once."""

from collections.abc import Iterable, Iterator

import numpy as np

from avcore.dsp.constants import SAMPLE_RATE_HZ


def iter_segment_samples(
    chunks: Iterable[np.ndarray], spans: Iterable[Iterable[float]]
) -> Iterator[np.ndarray]:
    """Yield the samples of each (start, end) of `spans`, in seconds and in order, from 16 kHz `chunks`."""
    stream, buffer, buffer_start = iter(chunks), np.zeros(0, np.float32), 0
    for span in spans:
        start, end = (round(time_seconds * SAMPLE_RATE_HZ) for time_seconds in span)
        while buffer_start + len(buffer) < end and (chunk := next(stream, None)) is not None:
            discard_count = min(len(buffer), start - buffer_start)
            buffer = np.concatenate([buffer[discard_count:], chunk])
            buffer_start += discard_count
        yield buffer[start - buffer_start : end - buffer_start]
