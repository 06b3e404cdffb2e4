"""The cache of each modality's output, keyed by the file's content and the settings that affect it."""

from contextlib import suppress
from importlib import metadata
from pathlib import Path

from avcore.errors import FileError
from avcore.io.hashing import compute_file_digest, compute_fingerprint
from avcore.io.serialization import RecordFormat, RecordSchema
from avcore.io.tensor_file import TensorFormat
from avcore.media.streams.segments import get_video_cache_key
from repere.core.analysis import ClassifiedLine, HeadOutput, SpeakerOutput, SpokenOutput, WrittenOutput
from repere.formats.schemas import ANALYSIS_SCHEMAS
from repere.pipeline.subtitles.sources import find_sidecar_files
from repere.settings import Settings

type ModalityOutput = SpeakerOutput | HeadOutput | WrittenOutput | SpokenOutput

# Increment a version when a change to its modality invalidates the cached outputs.
_ALGORITHM_VERSIONS = {"speaker": 6, "head": 8, "written": 7, "spoken": 6}
_OUTPUT_FORMAT = RecordFormat(
    TensorFormat("repere-analysis", 2, max_size_bytes=8 << 30),
    [
        *ANALYSIS_SCHEMAS,
        RecordSchema(
            "SpeakerOutput",
            SpeakerOutput,
            {
                "timeline": "timeline",
                "voices": "voice_embeddings",
                "cepstra": "cepstra",
                "genders": "genders",
                "loudness": "loudness",
                "damaged": "damaged_spans",
                "voice_segments": "voice_segments",
            },
        ),
        RecordSchema(
            "HeadOutput",
            HeadOutput,
            {"timeline": "timeline", "faces": "face_tracks", "damaged": "damaged_spans", "cuts": "cut_times"},
        ),
        RecordSchema(
            "WrittenOutput",
            WrittenOutput,
            {
                "timeline": "timeline",
                "captions": "captions",
                "screen": "content_box",
                "damaged_captions": "damaged_captions",
                "text_lines": "text_lines",
                "unread_scripts": "unread_scripts",
            },
        ),
        RecordSchema(
            "ClassifiedLine",
            ClassifiedLine,
            {"span": "span", "box": "box", "text": "text", "decision": "decision"},
        ),
        RecordSchema(
            "SpokenOutput", SpokenOutput, {"timeline": "timeline", "mentions": "mentions", "words": "words"}
        ),
    ],
)


class AnalysisCache:
    """The cached outputs for the file at `path`. If `cache_directory` is None, nothing is cached."""

    def __init__(self, cache_directory: Path | None, path: Path, settings: Settings) -> None:
        self.digest = compute_file_digest(path)
        self._directory = cache_directory and cache_directory / self.digest
        speaker_inputs = [settings.voice.get_cache_key(), settings.stream_selection, settings.speaker]
        video_key = get_video_cache_key(path, settings.stream_selection)
        sidecar_digests = [compute_file_digest(sidecar) for sidecar in find_sidecar_files(path)]
        script_key = settings.ocr.get_script_cache_key(settings.spoken.language)
        self._inputs = {
            "speaker": speaker_inputs,
            "head": [settings.face.get_cache_key(), settings.head, video_key],
            "written": [settings.ocr.get_cache_key(), script_key, settings.written, video_key],
            "spoken": [speaker_inputs, settings.spoken, settings.written.ner, sidecar_digests],
        }

    def load[T: ModalityOutput](self, output_class: type[T]) -> T | None:
        """Return the cached output of type `output_class`, or None if it is absent or corrupt."""
        with suppress(FileError):
            if self._directory:
                return _OUTPUT_FORMAT.read(self._directory / self._get_file_name(output_class.modality))
        return None

    def store[T: ModalityOutput](self, output: T) -> T:
        """Cache `output`, and return it."""
        if self._directory:
            _OUTPUT_FORMAT.write(self._directory / self._get_file_name(output.modality), output)
        return output

    def is_complete(self) -> bool:
        """Return whether every modality's output is cached."""
        return all(
            self._directory and (self._directory / self._get_file_name(modality)).exists()
            for modality in _ALGORITHM_VERSIONS
        )

    def _get_file_name(self, modality: str) -> str:
        key = compute_fingerprint(
            metadata.version("repere-ebd"), _ALGORITHM_VERSIONS[modality], self._inputs[modality]
        )
        return f"{modality}-{key}.safetensors"
