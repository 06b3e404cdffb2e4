"""Export of a result as WebVTT subtitles, a CSV table and an ELAN annotation file."""

import csv
import html
import io
import math
import mimetypes
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from pyannote.core import Segment, Timeline
from pympi import Eaf

from avcore.escaping import escape_spreadsheet_formula
from repere.core.analysis import Word
from repere.core.result import Result
from repere.nlp.transcript import find_dominant_spans, group_words_by_turn, split_sentences

WEBVTT_HEADER = "WEBVTT - speakers named by repere\n"
_CUE_CHARACTER_COUNT = 70  # the maximum mean length of a sentence's cues
_MIN_CUE_SECONDS = 0.001  # the resolution of a timestamp


def format_webvtt(result: Result) -> str:
    """Return WebVTT cues with the speakers of `result` and, if it has a transcript, their words.

    Overlapping turns give simultaneous cues. The longer turn has the words, and the other only its speaker.
    """
    turns = [(span, label) for span, modality, label in result.rows() if modality == "speaker"]
    turn_spans = [span for span, _ in turns]
    words_by_turn = group_words_by_turn(result.analysis.words, turn_spans)
    cues = []
    for turn_index, dominant_span in enumerate(find_dominant_spans(turn_spans)):
        turn_span, label = turns[turn_index]
        speaker = _escape_cue_text(label)
        cue_texts = [
            (span, f"{speaker}: {_escape_cue_text(text)}")
            for span, text in _split_cues(words_by_turn.get(turn_index, []))
        ]
        if cue_texts:
            overlapped_spans = (
                Segment(turn_span.start, dominant_span.start),
                Segment(dominant_span.end, turn_span.end),
            )
            cue_texts += [(span, speaker) for span in overlapped_spans if span.duration >= _MIN_CUE_SECONDS]
        for span, text in cue_texts or [(turn_span, speaker)]:
            timing = f"{_format_timestamp(span.start)} --> {_format_timestamp(span.end)}"
            cues.append((span, f"{timing}\n<v {speaker}>{text}\n"))
    return "\n".join([WEBVTT_HEADER, *(cue for _, cue in sorted(cues))])


def format_csv(result: Result) -> str:
    """Return the rows of `result` as CSV, with the byte order mark that Excel needs to decode UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(["uri", "start", "end", "modality", "label", "confidence"])
    writer.writerows(
        [
            escape_spreadsheet_formula(result.uri),
            f"{span.start:.3f}",
            f"{span.end:.3f}",
            modality,
            escape_spreadsheet_formula(label),
            "" if confidence is None else f"{confidence:.3f}",
        ]
        for span, modality, label, confidence in result.get_rows_with_confidence()
    )
    return "\ufeff" + buffer.getvalue()


def format_eaf(result: Result, media_url: str) -> str:
    """Return `result` as an ELAN file that links to the recording at the relative `media_url`.

    Each label and modality has its own tier, since annotations within an ELAN tier may not overlap.
    """
    eaf = Eaf(author="repere")
    eaf.remove_tier("default")
    if source := result.analysis.source:
        mime_type = mimetypes.guess_type(source.path.name)[0] or (
            "video/*" if source.has_video else "audio/*"
        )
        eaf.add_linked_file(source.path.resolve().as_uri(), media_url, mime_type)
    timelines: dict[tuple[str, str], Timeline] = {}
    for span, modality, label in result.rows():
        timelines.setdefault((label, modality), Timeline()).add(span)
    for (label, modality), timeline in timelines.items():
        tier_name = f"{label} ({modality})"
        eaf.add_tier(tier_name, part=label)
        for span in timeline.support():
            start_ms = round(span.start * 1000)
            eaf.add_annotation(tier_name, start_ms, max(start_ms + 1, round(span.end * 1000)), label)
    with tempfile.TemporaryDirectory() as temporary_directory:  # pympi writes only to paths.
        path = Path(temporary_directory) / "result.eaf"
        eaf.to_file(str(path))
        return path.read_text(encoding="utf-8")


def _split_cues(words: Sequence[Word]) -> Iterator[tuple[Segment, str]]:
    """Yield the span and text of each cue, splitting a long sentence into cues of equal word counts."""
    for sentence in split_sentences(words):
        cue_count = math.ceil(sum(len(word.text) + 1 for word in sentence) / _CUE_CHARACTER_COUNT)
        for cue_index in range(cue_count):
            start_index = cue_index * len(sentence) // cue_count
            end_index = (cue_index + 1) * len(sentence) // cue_count
            if cue_words := sentence[start_index:end_index]:
                yield cue_words[0].span | cue_words[-1].span, " ".join(word.text for word in cue_words)


def _escape_cue_text(text: str) -> str:
    return html.escape(" ".join(text.split()), quote=False)


def _format_timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
