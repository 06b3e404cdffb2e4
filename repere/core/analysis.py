"""The output of each modality for one show, and their union, `Analysis`, which is the input of fusion."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pyannote.core import Annotation, Segment, Timeline

from repere.core.geometry import FULL_FRAME, Box
from repere.core.names import is_full_name
from repere.core.thresholds import FaceThresholds, VoiceThresholds

MODALITIES = ("speaker", "head", "written", "spoken")
Referent = Literal["speaker", "next", "previous", "absent"]
"""Whom a spoken name refers to: the current, next or previous speaker, or a person who is not in the show."""

_MAX_DAMAGE_GAP_SECONDS = 1.0  # Damaged spans closer than this are reported as one span.
_DEFAULT_VOICE_THRESHOLDS = VoiceThresholds()
_DEFAULT_FACE_THRESHOLDS = FaceThresholds()


@dataclass(frozen=True, eq=False)
class Sample:
    """The biometric descriptors of one turn, face track or photograph."""

    span: Segment
    values: np.ndarray
    """Shape (rows, dims): one embedding, or one row per audio frame or face view. Empty if there are none."""
    source_digest: str = ""
    """The digest of the show that it was automatically enrolled from; empty if a user enrolled it."""
    variance: float | None = None
    """For a face embedding, the expected squared L2 distance of one view from it; otherwise None."""
    builtin_embedding: np.ndarray | None = None
    """For a voice, its embedding by the built-in model. `values` is empty if another model enrolled it."""


@dataclass(frozen=True, eq=False)
class VoiceSegments:
    """Stretches of one speaker's speech without overlap, of up to about 2 s each, in time order."""

    times: np.ndarray
    """Shape (segments, 2): the start and end, in seconds."""
    embeddings: np.ndarray
    """Shape (segments, dims), of unit length."""
    builtin_embeddings: np.ndarray
    """The same for the built-in voice model."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> VoiceSegments:
        return VoiceSegments(self.times[rows], self.embeddings[rows], self.builtin_embeddings[rows])

    @property
    def durations(self) -> np.ndarray:
        """Shape (segments,), in seconds."""
        return self.times[:, 1] - self.times[:, 0]

    def compute_mean_embeddings(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the duration-weighted means of `embeddings` and `builtin_embeddings`, of unit length."""
        weights = self.durations.astype(np.float32)
        return normalize_rows(weights @ self.embeddings), normalize_rows(weights @ self.builtin_embeddings)

    def compensate_durations(self, noise_seconds: float) -> np.ndarray:
        """Return `embeddings`, lengthened so that their dot products do not fall with their durations.

        The embedding of t seconds is modelled as the speaker's plus noise of relative power
        `noise_seconds` / t. The dot product of two means of the returned rows is an average-linkage
        similarity.
        """
        return self.embeddings * np.sqrt(1 + noise_seconds / self.durations, dtype=np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class FaceTrack:
    """One face, tracked through one shot."""

    times: np.ndarray
    """Shape (frames,), in seconds."""
    boxes: np.ndarray
    """Shape (frames, 4), in the order and units of `Box`."""
    jaw_motion: np.ndarray
    """Shape (frames,): the mouth's opening since the previous frame, in face heights; NaN if unmeasured."""
    embedding: np.ndarray
    """The mean embedding of the track. Empty after the person is erased."""
    variance: float = 0.0
    """The expected squared L2 distance of one view's embedding from `embedding`."""
    portrait: bytes = b""
    """A JPEG crop of the face."""
    views: np.ndarray | None = None
    """Shape (views, dims): the paper's DCT and HoG descriptors, which replace `embedding`."""
    is_inset: bool = False
    """Whether the face is a graphic over the scene: an interpreter's box, a logo or a photograph."""
    appearance: np.ndarray | None = None
    """Shape (bins,): the colour histogram of the clothes, if they are visible. Valid only within one show."""

    def to_sample(self, span: Segment) -> Sample:
        """Return the views, or else the embedding and its variance, as a sample that covers `span`."""
        if self.views is not None:
            return Sample(span, self.views)
        variance = self.variance if self.embedding.size else None
        return Sample(span, self.embedding.astype(np.float64)[None], variance=variance)

    def crop(self, span: Segment) -> FaceTrack:
        """Return the track restricted to the frames in `span`, or to one adjacent frame if there are none."""
        start_index, end_index = np.searchsorted(self.times, [span.start, span.end])
        start_index = min(start_index, len(self.times) - 1)
        rows = slice(start_index, max(end_index, start_index + 1))
        return replace(self, times=self.times[rows], boxes=self.boxes[rows], jaw_motion=self.jaw_motion[rows])

    def compute_distance(self, other: FaceTrack) -> float:
        """Return the root-mean-square L2 distance between a view of this track and a view of `other`."""
        squared_distance = np.square(self.embedding - other.embedding).sum()
        return float(np.sqrt(squared_distance + self.variance + other.variance))

    def get_median_box(self, span: Segment) -> Box:
        """Return the coordinate-wise median of the boxes in `span`."""
        return Box(*np.median(self.crop(span).boxes, axis=0).tolist())


@dataclass(frozen=True)
class Caption:
    """Overlaid text that introduces one or more people."""

    span: Segment
    names: tuple[str, ...]
    """In reading order."""
    lines: tuple[str, ...] = ()
    box: Box | None = None
    """The bounding box of the lines that contain the names."""
    ocr_confidence: float = 1.0
    is_voice_only: bool = False
    """Whether the text says that the person is off screen: "on the phone", "voice of"."""
    image: bytes = b""
    """A JPEG crop of the caption."""
    roles: tuple[tuple[str, ...], ...] = ()
    """The role and party lines of each of `names`, as written. Empty if they were not extracted."""
    confidence: float = field(default=1.0, kw_only=True)
    """The probability that the text introduces a person, and is not scene text, a graphic or a credit."""


@dataclass(frozen=True)
class ClassifiedLine:
    """A tracked line of on-screen text and its class, for the debug video."""

    span: Segment
    box: Box
    text: str
    decision: str
    """One of "name", "role", "damaged", "logo", "clock", "scene", "subtitle", "credit", "unread", "other"."""


@dataclass(frozen=True)
class Word:
    """One word of a transcript. `text` includes its punctuation."""

    span: Segment
    text: str


@dataclass(frozen=True)
class Mention:
    """One occurrence of a spoken name."""

    span: Segment
    name: str
    referent: Referent | None = None
    """None if the surrounding words are not available."""
    context: str = ""
    """The transcript around the name."""
    is_subtitle_label: bool = False
    """Whether the name is not spoken, but labels the speaker of a subtitle."""


@dataclass(frozen=True)
class Source:
    """The media file that was analysed."""

    path: Path
    duration_seconds: float
    has_audio: bool
    has_video: bool
    model_ids: Mapping[str, str] = field(default_factory=dict)
    """The id of the model used for each task, such as "voice" and "face"."""
    digest: str = ""
    """The digest of the file's content."""


@dataclass(frozen=True, eq=False)
class SpeakerOutput:
    """The output of speaker diarization."""

    modality: ClassVar[str] = "speaker"

    timeline: Annotation = field(default_factory=Annotation)
    """Speech turns, labelled by cluster. Turns of different clusters can overlap."""
    voice_embeddings: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    """The embedding of each turn, by its track name in `timeline`."""
    cepstra: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    """The MFCC frames of each turn, by track name. The paper's system has these instead of embeddings."""
    genders: Mapping[str, str] = field(default_factory=dict)
    """The estimated gender of each cluster."""
    loudness: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """The RMS amplitude of each audio frame, at `avcore.dsp.constants.FRAME_RATE_HZ`."""
    damaged_spans: Sequence[Segment] = ()
    """Where the audio could not be decoded."""
    voice_segments: Mapping[Hashable, VoiceSegments] = field(default_factory=dict)
    """The segments that each of `voice_embeddings` averages. A turn that is all overlap has neither."""


@dataclass(frozen=True, eq=False)
class HeadOutput:
    """The output of face tracking and clustering."""

    modality: ClassVar[str] = "head"

    timeline: Annotation = field(default_factory=Annotation)
    """Face tracks, labelled by cluster."""
    face_tracks: Mapping[Hashable, FaceTrack] = field(default_factory=dict)
    """By track name in `timeline`."""
    damaged_spans: Sequence[Segment] = ()
    """Where the video could not be decoded."""
    cut_times: Sequence[float] = ()
    """The times of the shot cuts, in seconds."""


@dataclass(frozen=True, eq=False)
class WrittenOutput:
    """The output of OCR and name extraction."""

    modality: ClassVar[str] = "written"

    timeline: Annotation = field(default_factory=Annotation)
    """The names of `captions`."""
    captions: Sequence[Caption] = ()
    content_box: Box = FULL_FRAME
    """The part of the frame inside its letterbox or pillarbox bars."""
    damaged_captions: Sequence[Caption] = ()
    """Captions whose one name is an unreliable reading, as `VLECASTRO`. Alone, they name nobody."""
    text_lines: Sequence[ClassifiedLine] = ()
    """Every tracked line. Snapshots do not store them."""
    unread_scripts: Sequence[str] = ()
    """The scripts of overlaid text that no recognizer could read, such as "Cyrillic", or "unknown"."""


@dataclass(frozen=True, eq=False)
class SpokenOutput:
    """The output of speech recognition and named-entity recognition."""

    modality: ClassVar[str] = "spoken"

    timeline: Annotation = field(default_factory=Annotation)
    """The full names among `mentions`."""
    mentions: Sequence[Mention] = ()
    words: Sequence[Word] = ()
    """The full transcript, if it was requested."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """The four timelines of one show and, if they come from a media file, their descriptors.

    The labels of `speaker` and `head` are clusters, and those of `written` and `spoken` are names. The
    descriptors are documented on the output type of their modality. `voice_thresholds` and `face_thresholds`
    belong to the models that computed the embeddings.
    """

    uri: str = ""
    speaker: Annotation = field(default_factory=Annotation)
    head: Annotation = field(default_factory=Annotation)
    written: Annotation = field(default_factory=Annotation)
    spoken: Annotation = field(default_factory=Annotation)
    voice_embeddings: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    cepstra: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    genders: Mapping[str, str] = field(default_factory=dict)
    face_tracks: Mapping[Hashable, FaceTrack] = field(default_factory=dict)
    captions: Sequence[Caption] = ()
    mentions: Sequence[Mention] = ()
    words: Sequence[Word] = ()
    loudness: np.ndarray = field(default_factory=lambda: np.zeros(0))
    content_box: Box = FULL_FRAME
    damaged_spans: Sequence[Segment] = ()
    source: Source | None = None
    voice_thresholds: VoiceThresholds = _DEFAULT_VOICE_THRESHOLDS
    face_thresholds: FaceThresholds = _DEFAULT_FACE_THRESHOLDS
    voice_segments: Mapping[Hashable, VoiceSegments] = field(default_factory=dict)
    cut_times: Sequence[float] = ()
    damaged_captions: Sequence[Caption] = ()
    text_lines: Sequence[ClassifiedLine] = ()
    unread_scripts: Sequence[str] = ()

    @classmethod
    def from_outputs(
        cls,
        speaker: SpeakerOutput,
        head: HeadOutput,
        written: WrittenOutput,
        spoken: SpokenOutput,
        *,
        uri: str = "",
        source: Source | None = None,
        voice_thresholds: VoiceThresholds = _DEFAULT_VOICE_THRESHOLDS,
        face_thresholds: FaceThresholds = _DEFAULT_FACE_THRESHOLDS,
    ) -> Self:
        """Return the analysis that joins `speaker`, `head`, `written` and `spoken`.

        The damaged spans of audio and video are merged. The keyword parameters set the fields of their names.
        """
        damaged_spans = Timeline([*speaker.damaged_spans, *head.damaged_spans])
        return cls(
            uri=uri,
            speaker=speaker.timeline,
            head=head.timeline,
            written=written.timeline,
            spoken=spoken.timeline,
            voice_embeddings=speaker.voice_embeddings,
            cepstra=speaker.cepstra,
            genders=speaker.genders,
            face_tracks=head.face_tracks,
            captions=written.captions,
            mentions=spoken.mentions,
            words=spoken.words,
            loudness=speaker.loudness,
            content_box=written.content_box,
            damaged_spans=list(damaged_spans.support(_MAX_DAMAGE_GAP_SECONDS)),
            source=source,
            voice_thresholds=voice_thresholds,
            face_thresholds=face_thresholds,
            voice_segments=speaker.voice_segments,
            cut_times=head.cut_times,
            damaged_captions=written.damaged_captions,
            text_lines=written.text_lines,
            unread_scripts=written.unread_scripts,
        )

    @property
    def has_descriptors(self) -> bool:
        """Whether any turn or track has an embedding, cepstra or boxes, unlike bare timelines."""
        return bool(self.voice_embeddings or self.cepstra or self.face_tracks)

    def get_captions(self) -> Sequence[Caption]:
        """Return `captions` or, for bare timelines, one caption per segment of `written`."""
        return self.captions or [Caption(span, (name,)) for span, name in iter_labels(self.written)]

    def get_mentions(self) -> Sequence[Mention]:
        """Return `mentions` or, for bare timelines, one mention per segment of `spoken`."""
        return self.mentions or [Mention(span, name) for span, name in iter_labels(self.spoken)]


def normalize_rows(vectors: np.ndarray) -> np.ndarray:
    """Return `vectors` scaled to unit length along their last axis."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def compute_mean_voice_embedding(samples: Sequence[Sample]) -> np.ndarray:
    """Return the duration-weighted mean of the voice embeddings in `samples`, normalised to unit length."""
    return normalize_rows(np.sum([sample.values[0] * sample.span.duration for sample in samples], axis=0))


def to_builtin_samples(samples: Iterable[Sample]) -> list[Sample]:
    """Return the voice `samples` that have a `builtin_embedding`, with that as their `values`."""
    return [
        replace(sample, values=sample.builtin_embedding[None])
        for sample in samples
        if sample.builtin_embedding is not None
    ]


def iter_labels(timeline: Annotation) -> Iterator[tuple[Segment, str]]:
    """Yield the span and label of each track of `timeline`, in chronological order."""
    return ((span, label) for span, _, label in timeline.itertracks(yield_label=True))


def build_timeline(labelled_spans: Iterable[tuple[Segment, str]]) -> Annotation:
    """Return an annotation of `labelled_spans`, whose track names are their indices."""
    timeline = Annotation()
    for index, (span, label) in enumerate(labelled_spans):
        timeline[span, index] = label
    return timeline


def build_spoken_timeline(mentions: Iterable[Mention]) -> Annotation:
    """Return the timeline of the `mentions` that have a first and a last name (Bredin et al., 3.4)."""
    return build_timeline(
        (mention.span, mention.name)
        for mention in mentions
        if is_full_name(mention.name) and not mention.is_subtitle_label
    )


def build_written_timeline(captions: Iterable[Caption]) -> Annotation:
    """Return the timeline of every name in `captions`."""
    return build_timeline((caption.span, name) for caption in captions for name in caption.names)


def find_overlaps(
    first_spans: Sequence[Segment], second_spans: Sequence[Segment]
) -> Iterator[tuple[int, int, Segment]]:
    """Yield (index in `first_spans`, index in `second_spans`, intersection) for each overlapping pair.

    This is a sweep-line algorithm, so pairs that are disjoint in time are not compared.
    """
    spans_by_side = (first_spans, second_spans)
    active_indices: list[list[int]] = [[], []]
    start_events = [
        (span.start, side, index) for side in (0, 1) for index, span in enumerate(spans_by_side[side])
    ]
    for start_seconds, side, index in sorted(start_events):
        other_side = 1 - side
        active_indices[other_side] = [
            other_index
            for other_index in active_indices[other_side]
            if spans_by_side[other_side][other_index].end > start_seconds
        ]
        for other_index in active_indices[other_side]:
            first_index, second_index = (other_index, index) if side else (index, other_index)
            if intersection := first_spans[first_index] & second_spans[second_index]:
                yield first_index, second_index, intersection
        active_indices[side].append(index)
