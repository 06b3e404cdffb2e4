"""The `spoken` settings. The ASR model is imported only when it is built."""

from typing import TYPE_CHECKING, Literal

from avcore.options import options

if TYPE_CHECKING:
    from repere.spoken.asr import Transcriber


@options
class SpokenOptions:
    """Settings of the transcription."""

    transcribe: Literal["nothing", "changes", "everything"] = "changes"
    """The speech to transcribe. `changes` is the seconds around each speaker change, which contain most
    introductions and thanks."""
    subtitles: bool = True
    """Whether a sidecar subtitle file or a subtitle track replaces transcription."""
    model: str = "openai/whisper-base"
    """The hub name or the directory of a Whisper model."""
    language: str | None = None
    """A language code such as `fr`; by default the language is detected."""

    def build_transcriber(self, device: str) -> Transcriber:
        """Load the Whisper model onto `device`, and return its transcriber."""
        from repere.spoken.asr import Transcriber

        return Transcriber(self, device)
