"""Decoded audio and frames of the demo clip. Each is decoded once in a process, and must not be modified."""

from functools import cache

import numpy as np

from avcore.media.decoder import Media
from avcore.media.frame import VideoFrame

FRAME_INTERVAL_SECONDS = 0.08


@cache
def read_audio(clip_path):
    """Return the 16 kHz samples of `clip_path`."""
    return np.concatenate(list(Media.open(clip_path).iter_audio()))


def slice_audio(samples, start_seconds, end_seconds):
    """Return the 16 kHz `samples` between `start_seconds` and `end_seconds`."""
    return samples[round(start_seconds * 16_000) : round(end_seconds * 16_000)]


@cache
def read_images(clip_path):
    """Return one RGB image for each second of `clip_path`, by time in seconds."""
    return {frame.time_seconds: frame.rgb for frame in Media.open(clip_path).iter_frames(1, 1280)}


def get_image_after(clip_path, time_seconds):
    """Return the first image of `read_images` after `time_seconds`."""
    return next(rgb for frame_seconds, rgb in read_images(clip_path).items() if frame_seconds > time_seconds)


def run_tracker(tracker, images):
    """Return the tracks that `tracker` finds in `images`, which are one shot at 12.5 Hz."""
    for index, rgb in enumerate(images):
        frame = VideoFrame(index * FRAME_INTERVAL_SECONDS, np.ascontiguousarray(rgb))
        tracker.process_frame(frame, is_cut=False)
    return tracker.finalize_tracks(len(images) * FRAME_INTERVAL_SECONDS)
