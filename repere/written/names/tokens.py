"""Tokenization of caption text."""

import re
from typing import NamedTuple

from repere.core.names import UNSPACED_SCRIPT_RANGES

LINE_BREAK = "\n"

_LETTER = rf"[^\W_{UNSPACED_SCRIPT_RANGES}]"
# OCR drops the spaces of `MarieDURAND` and `MarieDurand`.
_DROPPED_SPACE = r"(?<=[a-zà-ÿ]{3})(?<!Fitz)[A-ZÀ-Þ]\w{2}"
_TOKEN_PATTERN = re.compile(
    rf"(?P<unspaced>[{UNSPACED_SCRIPT_RANGES}]+)"
    r"|\d+(?:[:.,/]\d+)+"  # a clock, a timecode, a date or a decimal number
    rf"|{_LETTER}(?:(?!{_DROPPED_SPACE}){_LETTER}|[-'’`]{_LETTER})*(?:\.(?!\.))?"
    r"|\.+|\n|\S"
)


class Token(NamedTuple):
    """A word with its trailing full stop, a punctuation mark, a line break, or one CJK character."""

    text: str
    start: int
    """The offset of `text` in the caption."""
    word: str
    """`text`, or for a CJK character the run of CJK characters that contains it."""
    word_offset: int
    """The offset of `text` in `word`."""
    follows_space: bool

    @property
    def end(self) -> int:
        """The offset after `text` in the caption."""
        return self.start + len(self.text)


def tokenize_caption(text: str) -> list[Token]:
    """Return the tokens of `text`, which is in NFKC and has `LINE_BREAK` between its lines."""
    tokens = []
    for match in _TOKEN_PATTERN.finditer(text):
        word, start = match[0], match.start()
        follows_space = start == 0 or text[start - 1].isspace()
        tokens += [
            Token(part, start + offset, word, offset, follows_space and offset == 0)
            for offset, part in enumerate(word if match["unspaced"] else [word])
        ]
    return tokens
