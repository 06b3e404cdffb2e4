"""The interfaces of a face encoder and a face tracker."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
from pyannote.core import Segment

from repere.core.analysis import FaceTrack, Sample

if TYPE_CHECKING:  # These import OpenCV, which the settings must not load.
    from avcore.media.frame import VideoFrame
    from repere.head.face import Face

TimedTrack = tuple[Segment, FaceTrack]

STILL_IMAGE_SPAN = Segment(0, 1)  # the nominal span of a sample from a photograph


class FaceEncoder(Protocol):
    """Converts detected faces to vectors. `rgb` is the uint8 image (height, width, 3) that contains them."""

    def encode_faces(self, faces: Sequence[Face], rgb: np.ndarray) -> np.ndarray:
        """Return one vector for each of `faces`: (faces, dims)."""

    def extract_sample(self, face: Face, rgb: np.ndarray) -> Sample:
        """Return the recognition sample of the single view `face`, comparable with the samples of tracks."""


class FaceTracker(Protocol):
    """Builds the face tracks of one video from its frames, which must arrive in time order."""

    def process_frame(self, frame: VideoFrame, is_cut: bool) -> None:
        """Update the tracks with `frame`. `is_cut` is true if it is the first frame of a shot."""

    def finalize_tracks(self, end_seconds: float) -> list[TimedTrack]:
        """End the active tracks at `end_seconds`, and return all tracks by time, then from left to right."""


def sort_tracks(tracks: Iterable[TimedTrack]) -> list[TimedTrack]:
    """Return `tracks` ordered by span, then by the left edge of their first box."""
    return sorted(tracks, key=lambda timed_track: (timed_track[0], timed_track[1].boxes[0, 0]))
