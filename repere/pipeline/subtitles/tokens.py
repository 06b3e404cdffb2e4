"""The tokens of cues: markup is parsed, and text that roll-up or paint-on cues repeat is kept once."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pyannote.core import Segment

from repere.pipeline.subtitles.sources import Cue, parse_timestamp

_TAG = re.compile(r"<(/?[A-Za-z][^<>\n]*|\d[\d:.]*)>")
_VOICE_TAG = re.compile(r"v(?:\.\S*)?\s+(.*)")
_TIMESTAMP_TAG = re.compile(r"(?:\d{1,6}:)?\d\d:\d\d\.\d{3}")
_RUBY_TEXT = re.compile(r"<rt\b[^<>]*>[^<>]*")
_TOKEN = re.compile(r"\n|>>+|(?:(?!>>)\S)+")

_MAX_OVERLAP_TOKEN_COUNT = 100
_MIN_REWRAPPED_TOKEN_COUNT = 3  # for an overlap that does not start a line of the earlier cue
_MIN_CONCLUSIVE_TOKEN_COUNT = 4  # One overlap of this length shows that two cues roll up.
_MAX_ROLL_UP_GAP_SECONDS = 1.0


@dataclass(slots=True)
class Token:
    """A whitespace-delimited part of a cue.

    Attributes:
        text: The text without markup.
        cue_span: The span of the cue that first shows the token.
        is_line_start: Whether the token is the first of a line.
        voice: The annotation of the enclosing `<v>` tag, or "".
        start_seconds: The inline timestamp before the token, or None.
    """

    text: str
    cue_span: Segment
    is_line_start: bool
    voice: str = ""
    start_seconds: float | None = None


def tokenize_cues(cues: Sequence[Cue]) -> list[Token]:
    """Return the tokens of `cues` in chronological order, without those repeated from the previous cue."""
    unique_cues = sorted(dict.fromkeys(cue for cue in cues if cue.span), key=lambda cue: cue.span.start)
    cue_tokens = [tokens for cue in unique_cues if (tokens := _tokenize_cue(cue))]
    output: list[Token] = []
    for tokens, overlap_count in zip(cue_tokens, _count_repeated_tokens(cue_tokens), strict=False):
        if overlap_count:
            output[-1].text = tokens[overlap_count - 1].text  # A paint-on cue can end inside a word.
        output += tokens[overlap_count:]
    return output


def _tokenize_cue(cue: Cue) -> list[Token]:
    tokens: list[Token] = []
    voice, start_seconds, is_line_start, is_in_word = "", None, True, False
    for index, part in enumerate(_TAG.split(_RUBY_TEXT.sub("", cue.text))):
        if index % 2:
            if _TIMESTAMP_TAG.fullmatch(part):
                start_seconds = parse_timestamp(part)
            elif (match := _VOICE_TAG.fullmatch(part)) or part == "/v":
                voice, is_in_word = " ".join(html.unescape(match[1]).split()) if match else "", False
            elif part.rstrip("/ ").lower() == "br":
                is_line_start, is_in_word = True, False
            continue
        text = html.unescape(part)
        for match in _TOKEN.finditer(text):
            if match[0] == "\n":
                is_line_start = True
            elif is_in_word and match.start() == 0 and not match[0].startswith(">>"):
                tokens[-1].text += match[0]
                start_seconds = None
            else:
                tokens.append(Token(match[0], cue.span, is_line_start, voice, start_seconds))
                start_seconds, is_line_start = None, False
        if text:
            is_in_word = not text[-1].isspace() and not text.endswith(">>")
    return tokens


def _count_repeated_tokens(cue_tokens: Sequence[Sequence[Token]]) -> list[int]:
    """Return, for each cue of `cue_tokens`, the number of leading tokens that the previous cue has shown.

    An overlap counts only if its track, or its run of overlapping cues, rolls up. Any other overlap is a
    repetition in the speech.
    """
    pairs = list(pairwise(cue_tokens))
    overlap_counts = [_find_overlap(previous, current) for previous, current in pairs]
    is_scroll = [
        count > 0 and (count < max(len(previous), len(current)) or previous[-1].text != current[-1].text)
        for (previous, current), count in zip(pairs, overlap_counts, strict=True)
    ]
    if sum(is_scroll) > max(1, len(pairs) / 2):
        return [0, *overlap_counts]

    def is_contiguous_overlap(index: int) -> bool:
        previous, current = pairs[index]
        gap_seconds = current[0].cue_span.start - previous[0].cue_span.end
        return overlap_counts[index] > 0 and gap_seconds <= _MAX_ROLL_UP_GAP_SECONDS

    repeated_counts = [0]
    for is_overlap, group in groupby(range(len(pairs)), is_contiguous_overlap):
        indices = list(group)
        is_roll_up = is_overlap and (
            sum(is_scroll[index] for index in indices) > 1
            or any(
                _MIN_CONCLUSIVE_TOKEN_COUNT <= overlap_counts[index] < len(pairs[index][1])
                for index in indices
            )
        )
        repeated_counts += [overlap_counts[index] * is_roll_up for index in indices]
    return repeated_counts


def _find_overlap(previous: Sequence[Token], current: Sequence[Token]) -> int:
    """Return the length of the suffix of `previous` that starts `current`. Its last token may have grown."""
    previous_texts = [token.text for token in previous[-_MAX_OVERLAP_TOKEN_COUNT:]]
    current_texts = [token.text for token in current[:_MAX_OVERLAP_TOKEN_COUNT]]
    counts = [
        count
        for count in range(min(len(previous_texts), len(current_texts)), 0, -1)
        if (previous[-count].is_line_start or count >= _MIN_REWRAPPED_TOKEN_COUNT)
        and current_texts[count - 1].startswith(previous_texts[-1])
        and previous_texts[-count:-1] == current_texts[: count - 1]
    ]
    if previous_texts == current_texts:  # Identical lines scroll without a change of the text.
        counts = [count for count in counts[1:] if previous[-count].is_line_start] or counts
    return counts[0] if counts else 0
