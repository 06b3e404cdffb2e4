"""Captions with a tag for each token, from marked-up text or from a corpus of real captions."""

import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from avcore.errors import FileError
from repere.core.names import get_name_key
from repere.written.names.tagger import Tag
from repere.written.names.tokens import LINE_BREAK, Token, tokenize_caption

MARKUP_CHARACTERS = "<>[]{}"


class TaggedCaption(NamedTuple):
    """The tokens of a caption and their reference tags."""

    tokens: list[Token]
    tags: list[Tag]

    def has_name(self, start: int, end: int) -> bool:
        """Return whether the tokens from `start` to `end` are exactly one name."""
        return (
            self.tags[start:end] == [Tag.NAME_BEGIN] + [Tag.NAME_INSIDE] * (end - start - 1)
            and Tag.NAME_INSIDE not in self.tags[end : end + 1]
        )


def parse_markup(markup: str) -> TaggedCaption:
    """Return the caption of `markup`, in which names are `<Jane Doe>` and roles are `[Editor]`."""
    text, character_tags, tag = "", [], Tag.OTHER
    for part in re.split(r"([<>\[\]])", unicodedata.normalize("NFKC", markup)):
        if part in {"<", ">", "[", "]"}:
            tag = {"<": Tag.NAME_INSIDE, "[": Tag.ROLE}.get(part, Tag.OTHER)
        elif part:
            text += part
            character_tags += [Tag.NAME_BEGIN if tag == Tag.NAME_INSIDE else tag] + [tag] * (len(part) - 1)
    tokens = tokenize_caption(text)
    return TaggedCaption(tokens, [character_tags[token.start] for token in tokens])


def strip_markup(text: str) -> str:
    """Return `text` without `MARKUP_CHARACTERS`."""
    return text.translate(dict.fromkeys(map(ord, MARKUP_CHARACTERS)))


def read_corpus_markup(path: Path) -> list[str]:
    """Return the markup of the even rows of `path`, a JSON Lines file with the keys `lines` and `name`.

    The odd rows are the test set. A row is skipped if its lines do not contain its name.
    """
    try:
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()[::2]]
        captions = [(strip_markup(LINE_BREAK.join(row["lines"])), row["name"]) for row in rows]
    except OSError as error:
        raise FileError(path, error) from error
    except (ValueError, KeyError, TypeError) as error:
        raise FileError(path, "expected one JSON object per line, with `lines` and `name`") from error
    return list(filter(None, (_mark_up_name(text, name) if name else text for text, name in captions)))


def remove_name_lines(markup: Sequence[str]) -> list[str]:
    """Return the non-empty lines below the name in each of `markup`: captions that introduce nobody."""
    return [roles for text in markup if (roles := text.partition(">")[2].partition(LINE_BREAK)[2])]


def _mark_up_name(text: str, name: str) -> str:
    """Return `text` with `name` and the roles after it marked up, or "" if it does not contain `name`."""
    tokens = tokenize_caption(text)
    keys = [get_name_key(token.text) for token in tokens]
    name_keys = [get_name_key(token.text) for token in tokenize_caption(name)]
    name_keys = [key for key in name_keys if key not in {"", "jr", "sr", "ii", "iii"}]
    try:
        first_index = keys.index(name_keys[0])
        start, end = tokens[first_index].start, tokens[keys.index(name_keys[-1], first_index)].end
    except ValueError, IndexError:
        return ""
    suffix, *role_lines = text[end:].split(LINE_BREAK)
    suffix = re.sub(r"(?<=\()[^)]+|(?<=, )(?!(?i:[js]r\b|ph\.?d|m\.?d\b|ii))[^(]+", r"[\g<0>]", suffix)
    name_line = f"{text[:start]}<{text[start:end]}>{suffix}"
    return LINE_BREAK.join([name_line, *(f"[{line}]" for line in role_lines)])
