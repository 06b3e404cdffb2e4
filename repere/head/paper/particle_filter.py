"""The paper's tracker (section 3.2): a particle filter over position, size and yaw."""

from dataclasses import dataclass, field

import numpy as np
from pyannote.core import Segment
from scipy.special import softmax

from avcore.media.frame import VideoFrame
from repere.core.analysis import FaceTrack
from repere.core.geometry import Box
from repere.head.base import FaceEncoder, TimedTrack, sort_tracks
from repere.head.detection import FaceDetector
from repere.head.face import Face
from repere.head.optical_flow import estimate_motion

_POSE_YAWS_DEGREES = np.linspace(-75, 75, 11)  # of the paper's pose-specific detectors
_NOSE_DEPTH_RATIO = 0.55  # to the distance between the eyes

_SECOND_SCAN_DELAY_SECONDS = 0.2  # the fifth frame of a shot at 25 Hz
_STEP_SECONDS = 0.15
_MAX_JAW_INTERVAL_SECONDS = 0.2
_MIN_START_SCORE = 0.95
_MIN_CONTINUATION_SCORE = 0.5
_MAX_START_IOU = 0.3  # with an active track
_MAX_DISTINCT_TRACK_IOU = 0.5
_MISS_LIMIT = 3  # consecutive steps
_MAX_VIEWS = 24

# A particle is a square and a yaw: centre x, centre y and side in pixels, then degrees.
_CENTRE, _SIDE, _SQUARE, _YAW = np.s_[:, :2], np.s_[:, 2:3], np.s_[:, :3], np.s_[:, 3:]
_PROCESS_NOISE_STD = np.array([0.08, 0.08, 0.05, 10.0])  # in one step: sides, sides, log side, degrees
_POSITION_STD_SIDES = 0.08  # of the offset from a face at which a detector still responds


def estimate_yaw(landmarks: np.ndarray) -> np.ndarray:
    """Return the yaw in degrees of `landmarks` (..., 5, 2), from the lateral offset of the nose."""
    eye_axis = landmarks[..., 1, :] - landmarks[..., 0, :]
    nose_offset = landmarks[..., 2, :] - landmarks[..., [0, 1, 3, 4], :].mean(-2)
    tangent = (nose_offset * eye_axis).sum(-1) / (_NOSE_DEPTH_RATIO * (eye_axis * eye_axis).sum(-1) + 1e-9)
    return np.degrees(np.arctan(tangent))


@dataclass(eq=False)
class _ActiveTrack:
    """A track that has not ended."""

    particles: np.ndarray  # (particles, 4)
    face: Face
    start_seconds: float
    portrait: bytes
    times: list[float] = field(default_factory=list)
    boxes: list[np.ndarray] = field(default_factory=list)
    jaw_motions: list[float] = field(default_factory=list)
    views: list[np.ndarray] = field(default_factory=list)
    observation_count: int = 0
    view_stride: int = 1  # observations between views
    miss_count: int = 0  # consecutive steps
    lost_seconds: float | None = None  # the time of the first of those steps

    def add_observation(self, frame: VideoFrame, encoder: FaceEncoder) -> None:
        """Count an observation in `frame`, and maintain at most `_MAX_VIEWS` evenly spaced views."""
        if self.observation_count % self.view_stride == 0:
            self.views.append(encoder.encode_faces([self.face], frame.rgb)[0])
            if len(self.views) > _MAX_VIEWS:
                self.views, self.view_stride = self.views[::2], 2 * self.view_stride
        self.observation_count += 1

    def record_position(self, frame: VideoFrame, jaw_motion: float) -> None:
        self.times.append(frame.time_seconds)
        self.boxes.append(self.face.get_relative_box(frame.size_pixels))
        self.jaw_motions.append(jaw_motion)

    def to_face_track(self) -> FaceTrack:
        return FaceTrack(
            times=np.array(self.times, float),
            boxes=np.array(self.boxes),
            jaw_motion=np.array(self.jaw_motions),
            embedding=np.zeros(0),
            portrait=self.portrait,
            views=np.stack(self.views),
        )


class ParticleTracker:
    """A `FaceTracker` with `particle_count` particles for each face, and views from `encoder`.

    Tracks start only where `detector` finds a face in the first or the fifth frame of a shot.
    """

    def __init__(self, detector: FaceDetector, encoder: FaceEncoder, particle_count: int) -> None:
        self._detector = detector
        self._encoder = encoder
        self._particle_count = particle_count
        self._rng = np.random.default_rng(0)
        self._active_tracks: list[_ActiveTrack] = []
        self._finished_tracks: list[TimedTrack] = []
        self._previous_frame: VideoFrame | None = None
        self._last_step_seconds, self._second_scan_seconds = 0.0, np.inf

    def process_frame(self, frame: VideoFrame, is_cut: bool) -> None:
        """Update the tracks with `frame`. `is_cut` is true if it is the first frame of a shot."""
        previous_frame, time_seconds, jaw_motions = self._previous_frame, frame.time_seconds, {}
        if is_cut or previous_frame is None or previous_frame.size_pixels != frame.size_pixels:
            self._end_tracks(self._active_tracks, time_seconds)
            self._last_step_seconds = time_seconds
            # The factor tolerates rounding in the timestamps.
            self._second_scan_seconds = time_seconds + 0.99 * _SECOND_SCAN_DELAY_SECONDS
            self._start_tracks(frame)
        else:
            # The default fusion uses the jaw motion; the paper's fusions do not.
            if time_seconds - previous_frame.time_seconds <= _MAX_JAW_INTERVAL_SECONDS:
                jaw_motions = {
                    track: estimate_motion(track.face, previous_frame.grey, frame.grey).jaw_motion
                    for track in self._active_tracks
                }
            if time_seconds - self._last_step_seconds >= _STEP_SECONDS:
                self._last_step_seconds = time_seconds
                for track in self._active_tracks:
                    self._update_particles(track, frame)
                self._end_tracks(list(filter(self._has_ended, self._active_tracks)), time_seconds)
            if time_seconds >= self._second_scan_seconds:
                self._second_scan_seconds = np.inf
                self._start_tracks(frame)
        for track in self._active_tracks:
            track.record_position(frame, jaw_motions.get(track, np.nan))
        self._previous_frame = frame

    def finalize_tracks(self, end_seconds: float) -> list[TimedTrack]:
        """End the active tracks at `end_seconds`, and return all tracks by time, then from left to right."""
        self._end_tracks(self._active_tracks, end_seconds)
        return sort_tracks(self._finished_tracks)

    def _start_tracks(self, frame: VideoFrame) -> None:
        for face in self._detector.detect_faces(frame.rgb):
            is_new = all(face.box.iou(track.face.box) < _MAX_START_IOU for track in self._active_tracks)
            if face.score >= _MIN_START_SCORE and is_new:
                state = [*_to_squares(np.array([face.box]))[0], estimate_yaw(face.landmarks)]
                particles = np.tile(state, (self._particle_count, 1))
                track = _ActiveTrack(particles, face, frame.time_seconds, face.render_portrait(frame.rgb))
                track.add_observation(frame, self._encoder)
                self._active_tracks.append(track)

    def _update_particles(self, track: _ActiveTrack, frame: VideoFrame) -> None:
        """Diffuse the particles of `track`, weight each by the detector of its pose, and resample them."""
        particles = track.particles.copy()
        noise = _PROCESS_NOISE_STD * (1 + track.miss_count) * self._rng.standard_normal(particles.shape)
        particles[_CENTRE] += noise[_CENTRE] * particles[_SIDE]
        particles[_SIDE] *= np.exp(noise[_SIDE])
        particles[_YAW] = np.clip(particles[_YAW] + noise[_YAW], -90, 90)
        scores, boxes, landmarks = self._detector.refine_boxes(frame.rgb, particles[_SQUARE])
        if scores.max() < _MIN_CONTINUATION_SCORE:
            track.miss_count += 1
            track.lost_seconds = track.lost_seconds or frame.time_seconds
            return
        pose_yaws = _POSE_YAWS_DEGREES[np.abs(particles[_YAW] - _POSE_YAWS_DEGREES).argmin(1)]
        yaw_errors = (estimate_yaw(landmarks) - pose_yaws) / (_POSE_YAWS_DEGREES[1] - _POSE_YAWS_DEGREES[0])
        position_errors = (_to_squares(boxes) - particles[_SQUARE]) / (_POSITION_STD_SIDES * particles[_SIDE])
        weights = softmax(np.log(scores + 1e-9) - (yaw_errors**2 + np.square(position_errors).sum(1)) / 2)
        mean_box = Box(*(weights @ boxes).tolist())
        track.face = Face(mean_box, np.tensordot(weights, landmarks, 1), float(weights @ scores))
        track.particles = particles[self._rng.choice(len(weights), len(weights), p=weights)]
        track.miss_count, track.lost_seconds = 0, None
        track.add_observation(frame, self._encoder)

    def _has_ended(self, track: _ActiveTrack) -> bool:
        """Return whether `track` has lost its face, or has converged on the face of an older track."""
        older_tracks = self._active_tracks[: self._active_tracks.index(track)]
        return track.miss_count >= _MISS_LIMIT or any(
            track.face.box.iou(older_track.face.box) > _MAX_DISTINCT_TRACK_IOU for older_track in older_tracks
        )

    def _end_tracks(self, tracks: list[_ActiveTrack], time_seconds: float) -> None:
        for track in tracks:
            if track.observation_count > 1:
                span = Segment(track.start_seconds, track.lost_seconds or time_seconds)
                self._finished_tracks.append((span, track.to_face_track()))
        self._active_tracks = [track for track in self._active_tracks if track not in tracks]


def _to_squares(boxes: np.ndarray) -> np.ndarray:
    """Return the centre x, the centre y and the longer side of each of `boxes` (boxes, 4)."""
    return np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).max(1)])
