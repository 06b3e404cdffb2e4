"""The interface of a speaker diarizer."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np
from pyannote.core import Segment

from avcore.progress import Progress, ignore_progress
from repere.core.analysis import Sample, SpeakerOutput

type AudioReader = Callable[[], Iterable[np.ndarray]]
"""Each call reads a recording from its start, as consecutive arrays of 16 kHz samples."""


class Diarizer(Protocol):
    """Finds and describes speaker turns."""

    def diarize(self, read_audio: AudioReader, progress: Progress = ignore_progress) -> SpeakerOutput:
        """Return the turns of the recording, labelled `speaker#n`, with their embeddings or cepstra."""

    def extract_samples(self, read_audio: AudioReader, spans: Sequence[Segment]) -> list[Sample]:
        """Return a recognition sample for each of `spans` that contains speech, in the order of `spans`."""
