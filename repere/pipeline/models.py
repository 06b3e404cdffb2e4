"""The models and recognisers that the settings select. Importing this module loads none of them."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from avcore.errors import FileError
from avcore.models.device import resolve_device
from repere.fusion.base import Matcher
from repere.gallery.store import Gallery
from repere.head.options import FaceOptions, PaperFace
from repere.recognition.base import EnrolledSamples
from repere.recognition.embedding import FaceEmbeddingRecogniser, VoiceEmbeddingRecogniser
from repere.settings import Settings
from repere.speaker.options import PaperVoice, VoiceOptions

if TYPE_CHECKING:  # These take seconds to import.
    from repere.head.base import FaceEncoder, FaceTracker
    from repere.head.detection import FaceDetector
    from repere.nlp.ner import PersonTagger
    from repere.recognition.svm import SvmProblem, SvmSolver
    from repere.speaker.base import Diarizer
    from repere.spoken.asr import Transcriber
    from repere.written.name_extraction import NameExtractor
    from repere.written.ocr.base import OcrEngine


class ModelRegistry:
    """The models of `settings`, each loaded at its first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.device = resolve_device(settings.device)

    def load_all(self) -> list[object]:
        """Load and return every model that the settings use, downloading those that are missing."""
        transcribers = [self.transcriber] if self.settings.spoken.transcribe != "nothing" else []
        return [
            self.diarizer,
            self.create_face_tracker(),
            self.ocr_engine,
            self.name_extractor,
            *transcribers,
        ]

    def create_face_tracker(self) -> FaceTracker:
        """Return a new tracker, for one video."""
        return self.settings.face.build_tracker(self.face_detector, self.face_encoder, self.settings.head)

    @cached_property
    def diarizer(self) -> Diarizer:
        return self.settings.voice.build_diarizer(self.settings.speaker, self.device)

    @cached_property
    def face_detector(self) -> FaceDetector:
        return self.settings.head.build_detector(self.device)

    @cached_property
    def face_encoder(self) -> FaceEncoder:
        return self.settings.face.build_encoder(self.device)

    @cached_property
    def ocr_engine(self) -> OcrEngine:
        return self.settings.ocr.build_engine(self.device)

    @cached_property
    def person_tagger(self) -> PersonTagger:
        from repere.nlp.ner import PersonTagger

        return PersonTagger(self.settings.written.ner, self.device)

    @cached_property
    def name_extractor(self) -> NameExtractor:
        from repere.written.name_extraction import NameExtractor

        return NameExtractor(self.person_tagger)

    @cached_property
    def transcriber(self) -> Transcriber:
        return self.settings.spoken.build_transcriber(self.device)


def get_model_registry(settings: Settings) -> ModelRegistry:
    """Return the registry of `settings`. Consecutive calls with equal settings share the loaded models."""
    return _get_cached_registry(settings, tuple(get_model_ids(settings).items()))


@lru_cache(maxsize=1)
def _get_cached_registry(settings: Settings, model_ids: object) -> ModelRegistry:
    """`model_ids` is in the cache key because fine-tuned weights can be rewritten at the same path."""
    return ModelRegistry(settings)


def get_sample_model_ids(settings: Settings) -> dict[str, str]:
    """Return the id of the model that makes each modality's samples. Only samples of one model compare."""
    return {"speaker": settings.voice.model_id, "head": settings.face.model_id}


def get_compatible_model_ids(settings: Settings) -> dict[str, tuple[str, ...]]:
    """Return, by modality, every id under which a gallery can hold samples of the models of `settings`."""
    return {"speaker": settings.voice.compatible_model_ids, "head": settings.face.compatible_model_ids}


def get_model_ids(settings: Settings) -> dict[str, str]:
    """Return the model of each stage of `settings`, as the `models` field of a result lists them."""
    model_ids = {
        "speech": settings.voice.vad_id,
        "voice": settings.voice.model_id,
        "face_detection": "mtcnn",
        "face": settings.face.model_id,
        "text": settings.ocr.model_id,
        "ner": Path(settings.written.ner).name,
    }
    if settings.spoken.transcribe != "nothing":
        model_ids["transcription"] = Path(settings.spoken.model).name
    return model_ids


def check_gallery_models(gallery: Gallery, settings: Settings) -> None:
    """Raise FileError if `gallery` has samples of a modality, and `settings` can compare with none."""
    for modality, model_ids in get_compatible_model_ids(settings).items():
        stored_ids = gallery.get_model_ids(modality)
        if (
            stored_ids
            and set(stored_ids).isdisjoint(model_ids)
            and not gallery.get_samples(model_ids, include_other_voices=modality == "speaker")
        ):
            raise FileError(
                gallery.path,
                f"was enrolled with {', '.join(stored_ids)}, and these settings use {model_ids[0]}; "
                "enrol with them too",
            )


def build_gallery_matchers(
    gallery: Gallery, settings: Settings, solver: SvmSolver | None = None
) -> list[Matcher]:
    """Return the recognisers of `settings` for the people of `gallery`.

    `solver` trains the paper's SVMs; by default those that the gallery stores are used, if they are current.
    """
    enrolled = {
        modality: gallery.get_samples(model_ids, include_other_voices=modality == "speaker")
        for modality, model_ids in get_compatible_model_ids(settings).items()
    }
    if isinstance(settings.face, PaperFace) and len(enrolled["head"]) == 1:
        raise FileError(gallery.path, "holds one person's face, and the paper's face systems need two")
    return build_matchers(enrolled, settings, solver or partial(_load_or_solve_svms, gallery))


def build_matchers(
    enrolled: Mapping[str, EnrolledSamples], settings: Settings, solver: SvmSolver
) -> list[Matcher]:
    """Return the recognisers of `settings` for `enrolled`, the samples by modality; `solver` trains SVMs."""
    voices, faces = enrolled.get("speaker"), enrolled.get("head")
    return [
        *(_build_voice_matchers(voices, settings.voice, solver) if voices else ()),
        *(_build_face_matchers(faces, settings.face, solver) if faces else ()),
    ]


def _build_voice_matchers(enrolled: EnrolledSamples, voice: VoiceOptions, solver: SvmSolver) -> list[Matcher]:
    if not isinstance(voice, PaperVoice):
        return [VoiceEmbeddingRecogniser(enrolled, voice.get_thresholds())]
    from repere.recognition.voices import GmmUbmRecogniser, GsvSvmRecogniser
    from repere.speaker.paper.ubm import UbmBundle

    ubm_bundle = UbmBundle.read(voice.background)
    builders: dict[str, Callable[[], Matcher]] = {
        "gsv_svm": lambda: GsvSvmRecogniser(enrolled, ubm_bundle, solver),
        "gmm_ubm": lambda: GmmUbmRecogniser(enrolled, ubm_bundle),
    }
    return [builders[system]() for system in voice.recognisers]


def _build_face_matchers(enrolled: EnrolledSamples, face: FaceOptions, solver: SvmSolver) -> list[Matcher]:
    if not isinstance(face, PaperFace):
        return [FaceEmbeddingRecogniser(enrolled, face.thresholds)]
    from repere.recognition.faces import DctSvmRecogniser, HogLdmlRecogniser
    from repere.recognition.ldml import LdmlMetric

    metric = LdmlMetric.load(face.metric) if face.metric else None
    builders: dict[str, Callable[[], Matcher]] = {
        "dct_svm": lambda: DctSvmRecogniser(enrolled, solver),
        "hog_ldml": lambda: HogLdmlRecogniser(enrolled, metric),
    }
    return [builders[system]() for system in face.recognisers]


def _load_or_solve_svms(gallery: Gallery, problem: SvmProblem) -> np.ndarray:
    """Return the SVMs that experiment=repere_svms stored in `gallery`, or solve `problem` if it changed."""
    from repere.recognition.svm import solve_all_svms

    solution = gallery.load_classifier(problem.system, problem.digest)
    return solve_all_svms(problem) if solution is None else solution
