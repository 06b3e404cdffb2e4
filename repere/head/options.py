"""The `head` and `face` settings. Models are imported only when they are built."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pyannote.core import Annotation
from pydantic import Field

from avcore.io.hashing import compute_file_digest
from avcore.options import Count, Positive, options
from repere.core.thresholds import FaceThresholds
from repere.head.base import FaceEncoder, FaceTracker, TimedTrack

if TYPE_CHECKING:
    from repere.head.detection import FaceDetector

_MODEL_ID_DIGITS = 12


@options
class HeadOptions:
    """Settings of face detection, tracking and clustering."""

    smallest_face: Annotated[float, Field(ge=0.01, le=0.5)] = 0.035
    """The minimum face size, as a fraction of the longer side of the frame. Halving it makes detection about
    four times slower."""
    detect_every: Positive = 1.0
    """The interval between face detections, in seconds. A cut or a lost track triggers a detection sooner."""
    distance: Positive = 0.56
    """The mean L2 distance between the tracks of two clusters above which they are not merged."""

    def build_detector(self, device: str) -> FaceDetector:
        """Load MTCNN onto `device`, and return its detector."""
        from repere.head.detection import FaceDetector

        return FaceDetector(self.smallest_face, device)


@options
class FaceEmbedding:
    """Face tracking, clustering and recognition with a neural face embedding."""

    network: Literal["dlib", "facenet"] = "dlib"
    """The embedding network."""
    weights: Path | None = None
    """Fine-tuned weights, written by `experiment=finetune_face`."""
    thresholds: FaceThresholds = FaceThresholds()
    """The distances that depend on the embedding."""

    recognisers: ClassVar[tuple[str, ...]] = ("embedding",)
    supports_learning: ClassVar[bool] = True
    is_metric_missing: ClassVar[bool] = False

    @property
    def model_id(self) -> str:
        """The identifier of the weights. Only samples with the same identifier are comparable."""
        pretrained_id = "dlib" if self.network == "dlib" else _compute_facenet_id()
        return pretrained_id + self._get_fine_tuning_suffix()

    @property
    def compatible_model_ids(self) -> tuple[str, ...]:
        """`model_id`, then the identifier of the same weights in a version 1 gallery if that differs."""
        return tuple(dict.fromkeys([self.model_id, self.network + self._get_fine_tuning_suffix()]))

    def get_cache_key(self) -> tuple[object, ...]:
        """Return the values of these options that the tracks and their clusters depend on."""
        return (
            self.model_id,
            self.thresholds.track_continuation_distance,
            self.thresholds.track_recovery_distance,
        )

    def build_encoder(self, device: str) -> FaceEncoder:
        """Load the network onto `device`, and return its encoder."""
        from repere.head.encoders.embedding import EmbeddingFaceEncoder

        return EmbeddingFaceEncoder(self).to(device)

    def build_tracker(
        self, detector: FaceDetector, encoder: FaceEncoder, head_options: HeadOptions
    ) -> FaceTracker:
        """Return a tracker for one video, which runs `detector` and `encoder` as `head_options` specifies."""
        from repere.head.tracking import OpticalFlowTracker

        return OpticalFlowTracker(detector, encoder, head_options.detect_every, self.thresholds)

    def cluster_tracks(self, tracks: Sequence[TimedTrack], head_options: HeadOptions) -> Annotation:
        """Return the timeline of `tracks`, clustered up to `head_options.distance`."""
        from repere.head.clustering import cluster_tracks

        return cluster_tracks(tracks, head_options.distance)

    def with_metric(self, metric_path: Path) -> Self:
        """Return these options unchanged: an embedding does not use the LDML metric at `metric_path`."""
        return self

    def _get_fine_tuning_suffix(self) -> str:
        return f"+{compute_file_digest(self.weights)[:_MODEL_ID_DIGITS]}" if self.weights else ""


@options
class PaperFace:
    """The paper's particle filter and clustering (HC), with the face recognisers H1, H2 or both."""

    recognisers: tuple[Literal["dct_svm", "hog_ldml"], ...] = ("dct_svm", "hog_ldml")
    """The face recognisers to run."""
    metric: Path | None = None
    """An LDML metric written by `experiment=repere_ldml`; by default it is learnt from the gallery."""
    particles: Count = 24
    """The number of particles of each track."""
    thresholds: FaceThresholds = FaceThresholds()
    """Thresholds on embeddings. They have no effect here, since tracks are described by DCT and HOG."""

    model_id: ClassVar[str] = "dct-hog"
    compatible_model_ids: ClassVar[tuple[str, ...]] = (model_id,)
    supports_learning: ClassVar[bool] = False

    @property
    def is_metric_missing(self) -> bool:
        """Whether no trained LDML metric is set."""
        return self.metric is None

    def get_cache_key(self) -> tuple[object, ...]:
        """Return the values of these options that the tracks and their clusters depend on."""
        return self.model_id, self.particles

    def build_encoder(self, device: str) -> FaceEncoder:
        """Return the encoder of DCT and HOG descriptors. It runs on the CPU for any `device`."""
        from repere.head.paper.descriptors import DctHogEncoder

        return DctHogEncoder()

    def build_tracker(
        self, detector: FaceDetector, encoder: FaceEncoder, head_options: HeadOptions
    ) -> FaceTracker:
        """Return a tracker for one video. It runs `detector` and `encoder`, and ignores `head_options`."""
        from repere.head.paper.particle_filter import ParticleTracker

        return ParticleTracker(detector, encoder, self.particles)

    def cluster_tracks(self, tracks: Sequence[TimedTrack], head_options: HeadOptions) -> Annotation:
        """Return the timeline of `tracks`, clustered to the elbow, which ignores `head_options`."""
        from repere.head.paper.elbow_clustering import cluster_to_elbow

        return cluster_to_elbow(tracks)

    def with_metric(self, metric_path: Path) -> Self:
        """Return a copy that uses the LDML metric at `metric_path`."""
        return replace(self, metric=metric_path)


FaceOptions = FaceEmbedding | PaperFace


def _compute_facenet_id() -> str:
    """Return "facenet" for the published checkpoint, and "facenet:DIGEST" for another local file."""
    from repere.head.encoders.facenet import PUBLISHED_SHA256, fetch_facenet_weights

    digest = compute_file_digest(fetch_facenet_weights())
    return "facenet" if PUBLISHED_SHA256.startswith(digest) else f"facenet:{digest[:_MODEL_ID_DIGITS]}"
