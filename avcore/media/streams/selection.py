"""Selection of the programme, the video stream and the audio streams of a container."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from av.container import InputContainer
from av.stream import Disposition

from avcore.media.streams.transport import ProgrammeTable
from avcore.options import StreamSelection

_SECONDARY_AUDIO_DISPOSITIONS = (
    Disposition.visual_impaired | Disposition.comment | Disposition.descriptions | Disposition.dependent
)
# Broadcasters signal audio description with these codes: DVB's "nar", "qad" and "aud", and in North America
# Middle English and Middle French.
_DESCRIPTION_LANGUAGES = {"nar", "qad", "aud", "enm", "frm"}
_DESCRIPTION_TITLE_PATTERN = re.compile(r"(?i:audio[- ]?des[ck]ri|descriptive|described)|\b(?:AD|DVS)\b")
# Production formats, in which the audio tracks are parts of one mix rather than alternatives.
_MULTITRACK_FORMATS = {"mov", "mxf", "gxf", "lxf"}


@dataclass(frozen=True)
class Programme:
    """Streams that play together. A container other than a transport stream has one, with no `number`."""

    number: int | None
    name: str
    streams: Sequence[Any]

    @property
    def label(self) -> str:
        """The number, and the service name if there is one."""
        return f"{self.number} ({self.name})" if self.name else str(self.number)

    @property
    def audio_streams(self) -> list[Any]:
        """The audio streams, in the order of their track numbers."""
        return [stream for stream in self.streams if stream.type == "audio"]


def list_programmes(container: InputContainer, table: ProgrammeTable) -> list[Programme]:
    """Return the programmes of `table` with audio or video in `container`, in order of preference.

    A capture of one service often keeps the tables of the others, and a multiplex also has radio services.
    """
    names = {program.id: program.metadata.get("service_name", "") for program in container.programs}
    programmes = [
        Programme(
            number, names.get(number, ""), [stream for stream in container.streams if stream.id in pids]
        )
        for number, pids in table.items()
    ]
    programmes = [programme for programme in programmes if _get_active_types(programme)]
    programmes.sort(key=_rank_programme)
    return programmes or [Programme(None, "", list(container.streams))]


def select_programme(
    programmes: Sequence[Programme], selection: StreamSelection, candidate_numbers: Collection[int | None]
) -> tuple[Programme | None, list[Any]]:
    """Return the programme for `selection`, and those of its audio streams that match `selection.track`.

    Only programmes in `candidate_numbers` are eligible. Without `selection.programme`, track numbers count
    through the whole file, and the track determines the programme.
    """
    if selection.programme is not None:
        key = str(selection.programme).casefold()
        programmes = [
            programme
            for programme in programmes
            if programme.number is not None and key in (str(programme.number), programme.name.casefold())
        ][:1]
    matching_indices = {
        stream.index
        for number, stream in enumerate(list_audio_tracks(programmes), 1)
        if selection.track is None or str(selection.track).lower() in (str(number), _get_language(stream))
    }
    candidates = [
        (programme, [stream for stream in programme.audio_streams if stream.index in matching_indices])
        for programme in programmes
        if programme.number in candidate_numbers
    ]
    return max(candidates, key=lambda candidate: bool(candidate[1]), default=(None, []))


def list_audio_tracks(programmes: Sequence[Programme]) -> list[Any]:
    """Return the audio streams of `programmes`, in the order of their track numbers."""
    streams = {stream.index: stream for programme in programmes for stream in programme.audio_streams}
    return [streams[index] for index in sorted(streams)]


def select_video_stream(programme: Programme) -> Any:
    """Return the decodable video stream of `programme` with the most pixels, or None. Skip cover art."""
    streams = [
        stream
        for stream in programme.streams
        if stream.type == "video"
        and not stream.disposition & Disposition.attached_pic
        and stream.codec_context is not None
    ]
    return max(streams, key=_count_pixels, default=None)


def select_audio_streams(streams: Sequence[Any], format_name: str) -> list[Any]:
    """Return the main stream among `streams`, followed by any that may hold other parts of the same mix.

    Those are the mono or PCM tracks of a production format, except for other languages and audio description.
    """
    if not streams:
        return []
    main_stream = min(streams, key=_rank_audio_stream)
    if format_name not in _MULTITRACK_FORMATS or not _is_mix_component(main_stream):
        return [main_stream]
    components = [main_stream, *(s for s in streams if s is not main_stream and _is_mix_component(s))]
    main_language = next(filter(None, map(_get_tagged_language, components)), None)
    return [stream for stream in components if _get_tagged_language(stream) in (None, main_language)]


def is_pcm(stream: Any) -> bool:
    """Return whether the audio `stream` is uncompressed."""
    return stream.codec_context is not None and stream.codec_context.name.startswith(("pcm_", "s302m"))


def _get_active_types(programme: Programme) -> set[str]:
    return {stream.type for stream in programme.streams if stream.start_time is not None} & {"audio", "video"}


def _get_language(stream: Any) -> str:
    return (stream.language or "").lower()


def _get_tagged_language(stream: Any) -> str | None:
    language = _get_language(stream)
    return None if language in ("", "und", "zxx") else language


def _is_decodable(stream: Any) -> bool:
    return stream.codec_context is not None and bool(stream.codec_context.sample_rate)


def _is_secondary(stream: Any) -> bool:
    """Return whether `stream` is audio description or a commentary."""
    titles = " ".join(stream.metadata.get(key, "") for key in ("title", "name", "handler_name", "track_name"))
    return (
        bool(stream.disposition & _SECONDARY_AUDIO_DISPOSITIONS)
        or _get_language(stream) in _DESCRIPTION_LANGUAGES
        or _DESCRIPTION_TITLE_PATTERN.search(titles) is not None
    )


def _is_mix_component(stream: Any) -> bool:
    return (
        _is_decodable(stream)
        and not _is_secondary(stream)
        and (stream.codec_context.channels == 1 or is_pcm(stream))
    )


def _rank_programme(programme: Programme) -> tuple[int, ...]:
    """Return a sort key that is lowest for audio with video, then the most pixels, then the lowest number."""
    video_stream = select_video_stream(programme)
    pixel_count = 0 if video_stream is None else _count_pixels(video_stream)
    return -len(_get_active_types(programme)), -pixel_count, programme.number or 0


def _count_pixels(stream: Any) -> int:
    return stream.codec_context.width * stream.codec_context.height


def _rank_audio_stream(stream: Any) -> tuple[bool, ...]:
    """Return a sort key that is lowest for a decodable, primary, default stream."""
    return not _is_decodable(stream), _is_secondary(stream), not stream.disposition & Disposition.default
