"""Liveness detection: in the stabilised video, some pixel must darken as the speech level rises."""

from collections.abc import Iterable
from contextlib import suppress

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfilt

from avcore.dsp.constants import FRAME_RATE_HZ, HOP_SAMPLES, SAMPLE_RATE_HZ
from avcore.media.frame import VideoFrame, downscale_image

_MAX_SIDE_PIXELS = 160
_MIN_SIDE_PIXELS = 16
_MIN_FRAME_COUNT = 6
_DETREND_SIGMA_SECONDS = 0.16  # slower changes come from head motion and lighting, not from syllables
_MIN_STD_GREY_LEVELS = 1.8  # every pixel of a hand-held photograph varies less
_VOWEL_BAND_HZ = (500, 3000)  # the mouth opens for vowels


def compute_motion_score(video_frames: Iterable[VideoFrame], samples: np.ndarray) -> float:
    """Return the highest negative correlation of a pixel of `video_frames` with the level of `samples`.

    Pixels with little variance are discounted, and a still image scores 0. `samples` is at 16 kHz.
    """
    images_by_time = {
        frame.time_seconds: downscale_image(frame.grey, _MAX_SIDE_PIXELS) for frame in video_frames
    }
    times_seconds, images = np.array(list(images_by_time)), list(images_by_time.values())
    if len(images) < _MIN_FRAME_COUNT or min(images[0].shape) < _MIN_SIDE_PIXELS:
        return 0.0
    sigma_frames = _DETREND_SIGMA_SECONDS * (len(times_seconds) - 1) / np.ptp(times_seconds)
    pixels = _stabilise_images(images)
    pixels -= gaussian_filter1d(pixels, sigma_frames, axis=0)
    pixel_stds = pixels.std(0)
    if pixel_stds.max() < _MIN_STD_GREY_LEVELS:
        return 0.0
    envelope = _compute_vowel_envelope(samples, times_seconds)
    envelope -= gaussian_filter1d(envelope, sigma_frames)
    covariances = -(envelope - envelope.mean()) @ pixels / (len(times_seconds) * (envelope.std() + 1e-9))
    return float((covariances / (0.25 * pixel_stds + 0.75 * pixel_stds.max())).max())


def _stabilise_images(grey_images: list[np.ndarray]) -> np.ndarray:
    """Return (frames, pixels): each image registered to the first, cropped, subsampled and mean-centred."""
    height, width = grey_images[0].shape
    images = [
        cv2.GaussianBlur(cv2.resize(image, (width, height)).astype(np.float32), (0, 0), 1)
        for image in grey_images
    ]
    warp: np.ndarray = np.eye(2, 3, dtype=np.float32)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-4)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rows = []
    for image in images:
        with suppress(cv2.error):  # ECC does not converge on a uniform image; the previous warp is reused.
            _, warp = cv2.findTransformECC(
                images[0], image, warp.copy(), cv2.MOTION_AFFINE, criteria, None, 1
            )
        warped = cv2.warpAffine(image, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        smoothed = cv2.GaussianBlur(warped, (0, 0), 1.5)
        pixels = smoothed[height // 10 : -height // 10 : 2, width // 10 : -width // 10 : 2]
        rows.append(pixels.ravel() - pixels.mean())
    return np.array(rows)


def _compute_vowel_envelope(samples: np.ndarray, times_seconds: np.ndarray) -> np.ndarray:
    """Return the compressed energy of `samples` in the vowel band, at `times_seconds`."""
    filtered = sosfilt(butter(4, _VOWEL_BAND_HZ, "bandpass", fs=SAMPLE_RATE_HZ, output="sos"), samples)
    frames = filtered[: len(filtered) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES)
    energy = np.square(frames).mean(1)
    envelope = gaussian_filter1d((energy / (energy.max() + 1e-20) + 1e-4) ** 0.25, 2)
    return np.interp(times_seconds, (np.arange(len(envelope)) + 0.5) / FRAME_RATE_HZ, envelope)
