"""Face tracking: detection at cuts and at intervals, and optical flow in the frames between detections.

Within a shot, a head-and-shoulder template extends a track forwards and backwards over undetected poses.
"""

from array import array
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from pyannote.core import Segment
from scipy.optimize import linear_sum_assignment

from avcore.media.frame import VideoFrame
from repere.core.analysis import FaceTrack
from repere.core.geometry import Box
from repere.core.thresholds import FaceThresholds
from repere.head.appearance.clothes import describe_clothes, embed_clothes
from repere.head.appearance.insets import RigidityMeter, mark_insets
from repere.head.appearance.template import HeadTemplate, make_thumbnail
from repere.head.base import FaceEncoder, TimedTrack, sort_tracks
from repere.head.detection import FaceDetector
from repere.head.face import Face
from repere.head.optical_flow import estimate_motion

_MIN_START_SCORE = 0.95  # A detection with this score is "confident", and can start a track.
_MIN_CONTINUATION_SCORE = 0.8
_MIN_CONFIDENT_DETECTIONS = 2  # Texture is often detected as a face once, and seldom twice.
_MIN_TEMPLATE_SIMILARITY = 0.6  # Below it, the track is lost.
_MIN_MATCH_IOU = 0.1
_MIN_REPLACEMENT_IOU = 0.3
_MAX_CONSECUTIVE_MISSES = 3  # detections that may miss a face while optical flow still tracks it
_MAX_UNDETECTED_SECONDS = 6.0  # for which the template alone extends a track, in either direction
_MIN_CLOTHES_SIMILARITY = 0.75  # for a detection in another pose to continue a track
_TURNED_DISTANCE_RATIO = 1.25  # to the continuation distance, for a tracked face with the same clothes
_MIN_DETECTION_INTERVAL_SECONDS = 0.3  # however often tracks are lost
_FULL_DETECTION_INTERVAL_RATIO = 2.5  # to the detection interval; only a full detection finds new small faces
_MAX_JAW_INTERVAL_SECONDS = 0.21  # Frames that are further apart do not resolve syllables.
_MAX_QUALITY_HEIGHT_PIXELS = 150  # A taller face gives the encoder no more detail.
_MIN_PORTRAIT_QUALITY_RATIO = 1.05  # to the current portrait, for a view to replace it
_NO_MATCH_COST = 10.0


@dataclass(frozen=True, eq=False)
class _Detection:
    """A detected face and its descriptors."""

    face: Face
    embedding: np.ndarray
    appearance: np.ndarray
    template: HeadTemplate


@dataclass(eq=False)
class _ActiveTrack:
    """A track that has not ended, with quality-weighted moments of its embeddings."""

    face: Face
    start_seconds: float
    template: HeadTemplate  # of the latest detection
    detected_seconds: float = 0.0  # the time of the latest detection
    times: array = field(default_factory=lambda: array("d"))
    box_coordinates: array = field(default_factory=lambda: array("d"))  # four for each of `times`
    jaw_motions: array = field(default_factory=lambda: array("d"))
    embedding_sum: np.ndarray = field(default_factory=lambda: np.zeros((), np.float32))
    appearance_sum: np.ndarray = field(default_factory=lambda: np.zeros((), np.float32))
    squared_norm_sum: float = 0.0
    quality_sum: float = 0.0
    confident_detection_count: int = 0
    miss_count: int = 0  # consecutive detections
    latest_jaw_motion: float = np.nan
    lost_seconds: float | None = None  # the time at which optical flow and the template lost the face
    unverified_seconds: float | None = None  # since when neither detections nor the template confirm the box
    occluded_seconds: float | None = None  # when the template took over from optical flow, until a detection
    portrait_quality: float = 0.0
    portrait: bytes = b""
    rigidity_meter: RigidityMeter = field(default_factory=RigidityMeter)

    @property
    def embedding(self) -> np.ndarray:
        return self.embedding_sum / self.quality_sum

    @property
    def is_lost(self) -> bool:
        return self.lost_seconds is not None

    @property
    def is_tentative(self) -> bool:
        """Whether too few detections have either confirmed or missed the face."""
        return self.confident_detection_count + self.miss_count < _MIN_CONFIDENT_DETECTIONS

    def get_end_seconds(self, time_seconds: float) -> float:
        """Return the end of the track if it is terminated at `time_seconds`."""
        return min(time_seconds, self.lost_seconds or np.inf, self.unverified_seconds or np.inf)

    def follow_template(self, frame: VideoFrame, thumbnail: np.ndarray) -> bool:
        """Move the face to where the template matches in `frame`, and return whether it matches."""
        box = _get_relative_box(self.face, frame)
        if match := self.template.locate(thumbnail, box):
            width, height = frame.size_pixels
            self.face = self.face.translate((match.left - box.left) * width, (match.top - box.top) * height)
        return match is not None

    def add_detection(self, detection: _Detection, frame: VideoFrame) -> None:
        face, embedding = detection.face, detection.embedding
        quality = face.score * (0.1 + face.frontality) * min(face.box.height, _MAX_QUALITY_HEIGHT_PIXELS)
        self.face, self.template, self.miss_count = face, detection.template, 0
        self.lost_seconds = self.unverified_seconds = self.occluded_seconds = None
        self.detected_seconds = frame.time_seconds
        self.rigidity_meter.add_view(face, frame.grey)
        self.appearance_sum = self.appearance_sum + detection.appearance
        self.embedding_sum = self.embedding_sum + quality * embedding
        self.squared_norm_sum += quality * (float(embedding @ embedding) + face.quality_penalty)
        self.quality_sum += quality
        self.confident_detection_count += face.score >= _MIN_START_SCORE
        if quality > _MIN_PORTRAIT_QUALITY_RATIO * self.portrait_quality:
            self.portrait_quality, self.portrait = quality, face.render_portrait(frame.rgb)

    def record_position(self, time_seconds: float, box: Box) -> None:
        self.times.append(time_seconds)
        self.box_coordinates.extend(min(max(coordinate, 0.0), 1.0) for coordinate in box)
        self.jaw_motions.append(self.latest_jaw_motion)

    def to_face_track(self, end_seconds: float) -> FaceTrack:
        embedding, frame_count = self.embedding, max(1, bisect_left(self.times, end_seconds))
        return FaceTrack(
            times=np.array(self.times[:frame_count]),
            boxes=np.array(self.box_coordinates[: 4 * frame_count]).reshape(-1, 4),
            jaw_motion=np.array(self.jaw_motions[:frame_count]),
            embedding=embedding,
            variance=max(0.0, self.squared_norm_sum / self.quality_sum - float(embedding @ embedding)),
            portrait=self.portrait,
            appearance=self.appearance_sum / self.appearance_sum.sum() if self.appearance_sum.any() else None,
        )


class OpticalFlowTracker:
    """A `FaceTracker` that runs `detector` every `detection_interval_seconds`.

    Detections are matched to tracks by box overlap, and by `encoder`'s embeddings within `thresholds`.
    """

    def __init__(
        self,
        detector: FaceDetector,
        encoder: FaceEncoder,
        detection_interval_seconds: float,
        thresholds: FaceThresholds,
    ) -> None:
        self._detector = detector
        self._encoder = encoder
        self._detection_interval_seconds = detection_interval_seconds
        self._thresholds = thresholds
        self._active_tracks: list[_ActiveTrack] = []
        self._finished_tracks: list[TimedTrack] = []
        self._previous_frame: VideoFrame | None = None
        self._thumbnails: deque[tuple[float, np.ndarray]] = deque()  # the current shot's latest, with times
        self._cut_times: list[float] = []  # the start of each shot
        self._rigidities: list[list[float]] = []  # for each finished track
        self._recently_finished: list[tuple[array, array]] = []  # times and box coordinates
        self._last_detection_seconds = self._last_full_detection_seconds = 0.0

    def process_frame(self, frame: VideoFrame, is_cut: bool) -> None:
        """Update the tracks with `frame`. `is_cut` is true if it is the first frame of a shot."""
        previous_frame = self._previous_frame
        is_resized = previous_frame is None or previous_frame.size_pixels != frame.size_pixels
        self._store_thumbnail(frame, is_cut or is_resized)
        if previous_frame is None or is_resized:
            self._end_tracks(self._active_tracks, frame.time_seconds)
            self._last_detection_seconds = frame.time_seconds
            self._update_from_detections(frame, is_cut=True)
        else:
            self._update_from_motion(previous_frame, frame, is_cut)
            if is_cut or self._is_detection_due(frame.time_seconds):
                self._update_from_detections(frame, is_cut)
        for track in self._active_tracks:
            if not track.is_lost:
                track.record_position(frame.time_seconds, _get_relative_box(track.face, frame))
        self._previous_frame = frame

    def finalize_tracks(self, end_seconds: float) -> list[TimedTrack]:
        """End the active tracks at `end_seconds`, and return all tracks by time, then from left to right."""
        self._end_tracks(self._active_tracks, end_seconds)
        return sort_tracks(mark_insets(self._finished_tracks, self._rigidities, self._cut_times[1:]))

    @property
    def _thumbnail(self) -> np.ndarray:
        return self._thumbnails[-1][1]

    def _store_thumbnail(self, frame: VideoFrame, is_cut: bool) -> None:
        if is_cut:
            self._thumbnails.clear()
            self._cut_times.append(frame.time_seconds)
        self._thumbnails.append((frame.time_seconds, make_thumbnail(frame.rgb)))
        while frame.time_seconds - self._thumbnails[0][0] > _MAX_UNDETECTED_SECONDS:
            self._thumbnails.popleft()

    def _is_detection_due(self, time_seconds: float) -> bool:
        interval_seconds = self._detection_interval_seconds
        if any(track.is_lost or track.is_tentative for track in self._active_tracks):
            interval_seconds = min(interval_seconds, _MIN_DETECTION_INTERVAL_SECONDS)
        # The factor tolerates rounding in the timestamps.
        return time_seconds - self._last_detection_seconds >= 0.99 * interval_seconds

    def _update_from_motion(self, previous_frame: VideoFrame, frame: VideoFrame, is_cut: bool) -> None:
        for track in self._active_tracks:
            track.latest_jaw_motion = np.nan
            if track.is_lost:
                continue
            motion = estimate_motion(track.face, previous_frame.grey, frame.grey)
            if is_cut:
                track.lost_seconds = frame.time_seconds
            elif motion.similarity < _MIN_TEMPLATE_SIMILARITY:
                if track.follow_template(frame, self._thumbnail):
                    track.occluded_seconds = track.occluded_seconds or frame.time_seconds
                else:
                    track.lost_seconds = frame.time_seconds
            else:
                track.face = motion.face
                if frame.time_seconds - previous_frame.time_seconds <= _MAX_JAW_INTERVAL_SECONDS:
                    track.latest_jaw_motion = motion.jaw_motion

    def _update_from_detections(self, frame: VideoFrame, is_cut: bool) -> None:
        detections = self._describe_faces(self._detect_faces(frame, is_cut), frame)
        matches = self._match_detections(detections)
        new_detections = [
            detection
            for index, detection in enumerate(detections)
            if index not in matches.values() and detection.face.score >= _MIN_START_SCORE
        ]
        ended_tracks = []
        for track_index, track in enumerate(self._active_tracks):
            if (detection_index := matches.get(track_index)) is not None:
                track.add_detection(detections[detection_index], frame)
            elif any(track.face.box.iou(other.face.box) > _MIN_REPLACEMENT_IOU for other in detections):
                track.lost_seconds = track.occluded_seconds or track.lost_seconds
                ended_tracks.append(track)
            elif not self._continue_undetected(track, frame):
                ended_tracks.append(track)
        self._end_tracks(ended_tracks, frame.time_seconds)
        self._active_tracks += [self._start_track(detection, frame) for detection in new_detections]
        self._last_detection_seconds = frame.time_seconds

    def _continue_undetected(self, track: _ActiveTrack, frame: VideoFrame) -> bool:
        """Record that the detection in `frame` missed `track`, and return whether it stays active."""
        track.miss_count += 1
        if track.is_lost:
            return False
        is_confirmed = track.confident_detection_count >= _MIN_CONFIDENT_DETECTIONS
        if is_confirmed and track.follow_template(frame, self._thumbnail):
            track.unverified_seconds = None
            return frame.time_seconds - track.detected_seconds < _MAX_UNDETECTED_SECONDS
        if (
            track.unverified_seconds is None
        ):  # Optical flow drifts onto the background, and through dissolves.
            track.unverified_seconds = (self._last_detection_seconds + frame.time_seconds) / 2
        return track.miss_count <= _MAX_CONSECUTIVE_MISSES

    def _describe_faces(self, faces: list[Face], frame: VideoFrame) -> list[_Detection]:
        boxes = [_get_relative_box(face, frame) for face in faces]
        return [
            _Detection(
                face,
                embedding,
                describe_clothes(self._thumbnail, box),
                HeadTemplate.from_thumbnail(self._thumbnail, box),
            )
            for face, box, embedding in zip(
                faces, boxes, self._encoder.encode_faces(faces, frame.rgb), strict=True
            )
        ]

    def _detect_faces(self, frame: VideoFrame, is_cut: bool) -> list[Face]:
        """Return the faces in `frame`. Small faces cost most, so within a shot they are sought less often."""
        full_interval_seconds = _FULL_DETECTION_INTERVAL_RATIO * self._detection_interval_seconds
        if (
            is_cut
            or any(track.is_lost or track.miss_count == 1 for track in self._active_tracks)
            or frame.time_seconds - self._last_full_detection_seconds > full_interval_seconds
        ):
            self._last_full_detection_seconds = frame.time_seconds
            faces = self._detector.detect_faces(frame.rgb)
        else:
            faces = self._detector.detect_faces(frame.rgb, [track.face.box for track in self._active_tracks])
        return [face for face in faces if face.score >= _MIN_CONTINUATION_SCORE]

    def _match_detections(self, detections: list[_Detection]) -> dict[int, int]:
        """Return the optimal one-to-one mapping from indices of active tracks to indices of `detections`."""
        costs = np.full((len(self._active_tracks), len(detections)), _NO_MATCH_COST)
        for track_index, track in enumerate(self._active_tracks):
            for detection_index, detection in enumerate(detections):
                if (iou := track.face.box.iou(detection.face.box)) > _MIN_MATCH_IOU:
                    distance = np.linalg.norm(track.embedding - detection.embedding)
                    if distance < self._get_max_distance(track, detection):
                        costs[track_index, detection_index] = distance - iou
        return {
            track_index: detection_index
            for track_index, detection_index in zip(*linear_sum_assignment(costs), strict=True)
            if costs[track_index, detection_index] < _NO_MATCH_COST
        }

    def _get_max_distance(self, track: _ActiveTrack, detection: _Detection) -> float:
        """Return the embedding distance below which `detection` continues `track`.

        A continuously tracked face may have turned, whereas a lost face must match closely. The same clothes
        in the same shot relax both limits.
        """
        similarity = embed_clothes(track.appearance_sum) @ embed_clothes(detection.appearance)
        continuation_distance = self._thresholds.track_continuation_distance
        if track.detected_seconds >= self._cut_times[-1] and similarity > _MIN_CLOTHES_SIMILARITY:
            return continuation_distance * (1 if track.is_lost else _TURNED_DISTANCE_RATIO)
        is_interrupted = track.is_lost or track.occluded_seconds is not None
        return self._thresholds.track_recovery_distance if is_interrupted else continuation_distance

    def _start_track(self, detection: _Detection, frame: VideoFrame) -> _ActiveTrack:
        """Return a track of `detection`, extended backwards while its template matches within the shot."""
        box = _get_relative_box(detection.face, frame)
        earlier_positions: list[tuple[float, Box]] = []
        occupied_positions = self._get_recent_positions()
        for time_seconds, thumbnail in list(self._thumbnails)[-2::-1]:
            match = detection.template.locate(thumbnail, box)
            if match is None or any(
                match.iou(other) > _MIN_REPLACEMENT_IOU for other in occupied_positions.get(time_seconds, ())
            ):
                break
            earlier_positions.append((time_seconds, box := match))
        start_seconds = earlier_positions[-1][0] if earlier_positions else frame.time_seconds
        track = _ActiveTrack(detection.face, start_seconds, detection.template)
        for time_seconds, box in reversed(earlier_positions):
            track.record_position(time_seconds, box)
        track.add_detection(detection, frame)
        return track

    def _get_recent_positions(self) -> dict[float, list[Box]]:
        """Return the boxes of the active and finished tracks at the times of the stored thumbnails."""
        start_seconds = self._thumbnails[0][0]
        sequences = [(track.times, track.box_coordinates) for track in self._active_tracks]
        positions: dict[float, list[Box]] = {}
        for times, coordinates in [*sequences, *self._recently_finished]:
            for index in range(bisect_left(times, start_seconds), len(times)):
                positions.setdefault(times[index], []).append(Box(*coordinates[4 * index : 4 * index + 4]))
        return positions

    def _end_tracks(self, tracks: list[_ActiveTrack], time_seconds: float) -> None:
        start_seconds = self._thumbnails[0][0] if self._thumbnails else 0.0
        self._recently_finished = [
            entry for entry in self._recently_finished if entry[0][-1] >= start_seconds
        ]
        for track in tracks:
            if track.confident_detection_count >= _MIN_CONFIDENT_DETECTIONS:
                end_seconds = track.get_end_seconds(time_seconds)
                face_track = track.to_face_track(end_seconds)
                self._finished_tracks.append((Segment(track.start_seconds, end_seconds), face_track))
                self._rigidities.append(track.rigidity_meter.rigidities)
                self._recently_finished.append((track.times[: len(face_track.times)], track.box_coordinates))
        self._active_tracks = [track for track in self._active_tracks if track not in tracks]


def _get_relative_box(face: Face, frame: VideoFrame) -> Box:
    """Return the box of `face` in fractions of `frame`, unclipped."""
    width, height = frame.size_pixels
    return face.box.scale(1 / width, 1 / height)
